package codec_test

import (
	"encoding/hex"
	"errors"
	"fmt"
	"reflect"
	"testing"
	"time"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

const (
	key = "AAAAAAAAbbbbbbbbbbbbbbbbbbbbbb"
	id  = sale.OrderID("kicks." + key)
)

// The fill function sets every field of v to a non-zero value, and uses different values where possible. This lets a
// test detect a field that the encoder omits, because that field is zero after decoding.
func fill(t *testing.T, v reflect.Value, next *int64) {
	*next++
	switch value := v.Addr().Interface().(type) {
	case *time.Time:
		*value = time.UnixMilli(1_800_000_000_000 + *next).UTC()
		return
	case *sale.Sum:
		*value = sale.SumOf(*next)
		return
	case *sale.OrderID:
		*value = id
		return
	case *sale.Status:
		*value = sale.Cancelled
		return
	case *sale.Metadata:
		*value = `{"a":"b"}`
		return
	case *sale.Identities:
		*value = "card=a phone=b"
		return
	case *sale.Limits:
		*value = sale.Limits{{By: "phone", Units: *next, Series: "名", Required: true}, {By: "card", Units: 1}}
		return
	case *sale.Kind:
		*value = sale.OrderCancelled
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(fmt.Sprint("名", *next))
	case reflect.Int, reflect.Int64:
		v.SetInt(*next)
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem(), next)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(t, v.Index(0), next)
		fill(t, v.Index(1), next)
	case reflect.Struct:
		for i := range v.NumField() {
			fill(t, v.Field(i), next)
		}
	default:
		t.Fatalf("cannot fill a %v", v.Type())
	}
}

func filled[T any](t *testing.T) (value T) {
	fill(t, reflect.ValueOf(&value).Elem(), new(int64))
	return value
}

// checkFormat checks that a value is unchanged after encoding and decoding. It also checks that decoding fails in three
// cases: the record is truncated, has an extra byte, or has a later format version.
func checkFormat[T any](t *testing.T, value T, write func([]byte, T) []byte, read func([]byte) (T, error)) {
	t.Helper()
	record := write(nil, value)
	if got, err := read(record); err != nil || !reflect.DeepEqual(got, value) {
		t.Errorf("%+v came back as %+v, %v", value, got, err)
	}
	for length := range record {
		if got, err := read(record[:length]); !errors.Is(err, codec.ErrMalformed) {
			t.Errorf("the first %d bytes of a %T read as %+v, %v", length, value, got, err)
		}
	}
	if _, err := read(append(record, 0)); !errors.Is(err, codec.ErrMalformed) {
		t.Errorf("a %T with an extra byte gave %v", value, err)
	}
	record[1] = codec.Version + 1
	if _, err := read(record); !errors.Is(err, codec.ErrLaterVersion) {
		t.Errorf("a %T of a later version gave %v", value, err)
	}
}

func readChanges(record []byte) ([]sale.Change, error) { return codec.ReadChanges("kicks", record) }

func TestEveryFieldOfEveryRecordSurvivesARoundTrip(t *testing.T) {
	checkFormat(t, filled[sale.Order](t), codec.AppendOrder, codec.ReadOrder)
	checkFormat(t, filled[[]sale.Order](t), codec.AppendOrders, codec.ReadOrders)
	checkFormat(t, filled[sale.Settings](t), codec.AppendSettings, codec.ReadSettings)
	checkFormat(t, filled[sale.Sale](t), codec.AppendSale, codec.ReadSale)
	checkFormat(t, filled[sale.Catalogue](t), codec.AppendCatalogue, codec.ReadCatalogue)

	changes := filled[[]sale.Change](t)
	changes[0].Delta = -5
	checkFormat(t, changes, codec.AppendChanges, readChanges)

	orders := filled[[]sale.Order](t)
	for i := range orders {
		orders[i].Status = sale.Queued
		orders[i].Payments = nil
	}
	checkFormat(t, orders, codec.AppendReceipt, codec.ReadReceipt)
	task := codec.Task{Receipts: []codec.TaskReceipt{codec.NewTaskReceipt("r", orders)}}
	checkFormat(t, task, codec.AppendTask, codec.ReadTask)
}

func TestAnOrderSurvivesARoundTripThroughItsRowAndTheGate(t *testing.T) {
	o := filled[sale.Order](t)
	o.Joined += o.CreatedAt.UnixMicro() // an order joins the waiting list only after it is created
	fromRow := sale.Order{
		ID: o.ID, Buyer: o.Buyer, Lines: o.Lines, Metadata: o.Metadata, Currency: o.Currency,
		Status: o.Status, Reason: o.Reason, Version: o.Version, CreatedAt: o.CreatedAt, PayBy: o.PayBy,
	}
	if details := codec.OrderDetails(fromRow); details != nil {
		t.Errorf("the details contain a field that has its own column: %q", details)
	}
	if err := codec.ReadOrderDetails(codec.OrderDetails(o), &fromRow); err != nil || !reflect.DeepEqual(fromRow, o) {
		t.Errorf("from its row: %+v, %v", fromRow, err)
	}

	record := codec.AppendGateOrder([]byte("previous\t"), &sale.Change{Order: o})
	if got, err := codec.ReadGateOrder(id, string(record)); err != nil || !reflect.DeepEqual(got, o) {
		t.Errorf("from the gate: %+v, %v", got, err)
	}
}

func TestABasketSurvivesARoundTripAndADamagedColumnIsAnError(t *testing.T) {
	lines := sale.Lines{{SKU: `"名"`, Quantity: 2, Price: 0}, {SKU: "b", Quantity: 1, Price: 5}}
	column, err := codec.Basket(lines)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := codec.ReadBasket(column, lines.Only()); err != nil || !reflect.DeepEqual(got, lines) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, damaged := range []string{
		``, `[]`, `garbled`,
		`[{"sku": "a", "quantity": 2}, {"sku": "b", "quantity": 1, "price_minor": 5}]`,
		`[{"sku": "a", "quantity": 1, "price_minor": 5}, {"sku": "b", "quantity": 1, "price_minor": 5}]`,
	} {
		if got, err := codec.ReadBasket([]byte(damaged), lines.Only()); !errors.Is(err, codec.ErrMalformed) {
			t.Errorf("%s reads as %+v, %v", damaged, got, err)
		}
	}
}

func TestOrderDetailsCannotOverrideAColumn(t *testing.T) {
	record := codec.OrderDetails(sale.Order{Payments: []sale.Payment{{Reference: "a", Status: sale.Applied}}})
	// An order's field Reason has its own table column, so a record from OrderDetails must never contain that field.
	// Make such an invalid record by changing the Protocol Buffers tag of Payments to the tag of Reason.
	record[3] = 7<<3 | 2
	var o sale.Order
	if err := codec.ReadOrderDetails(record, &o); !errors.Is(err, codec.ErrMalformed) {
		t.Errorf("got %+v, %v", o, err)
	}
}

func TestAMalformedStampIsAnError(t *testing.T) {
	body := string(codec.AppendGateTail(nil, sale.Order{Version: 1}))
	read := func(stamp string) (sale.Order, error) {
		return codec.ReadGateOrder(id, "\tqueued\tann\tshoe\t1\n"+stamp+"\n"+body)
	}
	if o, err := read("1803891600120\tEUR\t12900"); err != nil || o.Total() != 12900 {
		t.Errorf("got %+v, %v", o, err)
	}
	for _, stamp := range []string{"1803891600120\tEUR\t129x0", "1803891600120\tEUR\t", "1803891600120\tEUR", ""} {
		if o, err := read(stamp); !errors.Is(err, codec.ErrMalformed) {
			t.Errorf("%q reads as %+v, %v", stamp, o, err)
		}
	}
}

func TestAnUnknownFieldIsAnError(t *testing.T) {
	record := codec.AppendSettings(nil, sale.Settings{Slug: "kicks", Currency: "EUR"})
	record = append(record, 0xF8, 0x07, 1) // append the unknown field 127, with the value 1
	record[2] += 3
	if s, err := codec.ReadSettings(record); !errors.Is(err, codec.ErrMalformed) {
		t.Errorf("got %+v, %v", s, err)
	}
}

// These constants contain one journal entry and one task, each encoded in format versions 1 and 2. Every later release
// must be able to read these constants.
const (
	entryVersion1 = "1" +
		"\nsale.created\toperator\t\tkicks\tSpring drop\tEUR\t1803891600000\t1803895200000\t2\t600\t30\t0\t1\t0\t0\t0" +
		"\nstock.changed\toperator\ta box\tsize-42\tSize 42\t12900\t150\t1\t0\t50" +
		"\nbuyer.blocked\toperator\t\tbot" +
		"\npayment.refund_due\tbackend\t\t7\tch_1\t" + key +
		"\tcancelled\t2\tsize-42\t名前\t5\t12900\tEUR\t1803891600120\t1803892200135" +
		"\t\tch_1\t25800\trefund_due\tcancelled\t1803891700000" +
		"\nsale.closed\tworker\t"
	taskVersion1 = "1\nkicks." + key + "\tqueued\t2\tsize-42\tann\t1\t12900\tEUR\t1803891600120\t0"

	entryVersion2 = "" +
		"db02f8020a4c0a0c73616c652e6372656174656412086f70657261746f723a320a056b69636b73120b537072696e67206472" +
		"6f701a034555522080d5c582c0342880b2a184c034300238d804401e500170010a3e0a0d73746f636b2e6368616e67656412" +
		"086f70657261746f721a056120626f78421a0a0773697a652d3432120753697a6520343218e464209601280148320a1e0a0d" +
		"62757965722e626c6f636b656412086f70657261746f725203626f740ab0010a127061796d656e742e726566756e645f6475" +
		"6512076261636b656e642288010a246b69636b732e4141414141414141626262626262626262626262626262626262626262" +
		"621206e5908de5898d1a0e0a0773697a652d3432100218e4642a03455552320963616e63656c6c6564400548f8d5c582c034" +
		"50c7a5ea82c0345a280a0463685f3110c8c9011a0a726566756e645f647565220963616e63656c6c656428a0e2cb82c0342a" +
		"0463685f3130070a150a0b73616c652e636c6f7365641206776f726b6572"
	taskVersion2 = "" +
		"db02560a017212510a246b69636b732e4141414141414141626262626262626262626262626262626262626262621203616e" +
		"6e1a0e0a0773697a652d3432100218e4642a034555523206717565756564400148f8d5c582c034"
)

func bytesOf(t testing.TB, digits string) []byte {
	record, err := hex.DecodeString(digits)
	if err != nil {
		t.Fatal(err)
	}
	return record
}

func twoShoes() sale.Lines { return sale.Lines{{SKU: "size-42", Quantity: 2, Price: 12900}} }

func at(ms int64) time.Time { return time.UnixMilli(ms).UTC() }

func TestJournalEntriesOfEarlierVersionsCanBeRead(t *testing.T) {
	want := []sale.Change{
		{Kind: sale.SaleCreated, By: sale.ByOperator, Settings: &sale.Settings{
			Slug: "kicks", Title: "Spring drop", Currency: "EUR",
			StartsAt: at(1803891600000), EndsAt: at(1803895200000),
			LimitPerBuyer: 2, PaymentWindow: 600, PaymentGrace: 30, MaxLines: 1, Hidden: true,
		}},
		{Kind: sale.StockChanged, By: sale.ByOperator, Note: "a box", Delta: 50, Item: &sale.Item{
			SKU: "size-42", Name: "Size 42", Price: 12900, Stock: 150, LimitPerBuyer: 1,
		}},
		{Kind: sale.BuyerBlocked, By: sale.ByOperator, Buyer: "bot"},
		{Kind: sale.PaymentRefundDue, By: sale.ByBackend, Previous: 7, Reference: "ch_1", Order: sale.Order{
			ID: id, Buyer: "名前", Lines: twoShoes(), Currency: "EUR",
			Status: sale.Cancelled, Version: 5, CreatedAt: at(1803891600120), PayBy: at(1803892200135),
			Payments: []sale.Payment{
				{Reference: "ch_1", Amount: 25800, Status: sale.RefundDue, Reason: "cancelled", At: at(1803891700000)},
			},
		}},
		{Kind: sale.SaleClosed, By: sale.ByWorker},
	}
	for _, record := range [][]byte{[]byte(entryVersion1), bytesOf(t, entryVersion2)} {
		if got, err := readChanges(record); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestTasksOfEarlierVersionsCanBeRead(t *testing.T) {
	want := []sale.Order{{
		ID: id, Buyer: "ann", Lines: twoShoes(), Currency: "EUR",
		Status: sale.Queued, Version: 1, CreatedAt: at(1803891600120),
	}}
	for _, record := range [][]byte{[]byte(taskVersion1), bytesOf(t, taskVersion2)} {
		got, err := codec.ReadReceipt(record)
		if err != nil || !reflect.DeepEqual(got, want) || !codec.IsLegacyTask(record) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func FuzzChanges(f *testing.F) {
	f.Add(bytesOf(f, entryVersion2))
	f.Add([]byte(entryVersion1))
	f.Fuzz(func(t *testing.T, record []byte) {
		changes, err := readChanges(record)
		if err != nil {
			return
		}
		again, err := readChanges(codec.AppendChanges(nil, changes))
		if err != nil || !reflect.DeepEqual(again, changes) {
			t.Errorf("%+v came back as %+v, %v", changes, again, err)
		}
	})
}

func FuzzReceipt(f *testing.F) {
	f.Add(bytesOf(f, taskVersion2))
	f.Add([]byte(taskVersion1))
	f.Fuzz(func(t *testing.T, record []byte) {
		orders, err := codec.ReadReceipt(record)
		if err != nil {
			return
		}
		if first := orders[0]; !sale.ValidSlug(first.ID.Sale()) || first.Lines.Quantity() < 1 {
			t.Errorf("the invalid order %+v was accepted", first)
		}
		again, err := codec.ReadReceipt(codec.AppendReceipt(nil, orders))
		if err != nil || !reflect.DeepEqual(again, orders) {
			t.Errorf("%+v came back as %+v, %v", orders, again, err)
		}
	})
}
