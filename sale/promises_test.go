package sale_test

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"doorbuster/sale"
)

// TestMain fixes the seed. Flags such as -rapid.seed=0 -rapid.checks=100000 override it.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "20270301", "rapid.checks": "400"} {
		if err := flag.Set(name, value); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(2)
		}
	}
	os.Exit(m.Run())
}

func pick[T any](t *rapid.T, label string, from ...T) T {
	return rapid.SampledFrom(from).Draw(t, label)
}

func drawWorld(t *rapid.T) *world {
	item := func(sku string) sale.Item {
		return sale.Item{
			SKU:           sku,
			Stock:         pick[int64](t, "stock", 0, 1, 3, 8),
			LimitPerBuyer: pick[int64](t, "item limit", 0, 0, 1, 2),
		}
	}
	limit := pick[int64](t, "limit", 0, 1, 3)
	window := pick[int64](t, "window", 60, 60, 0)
	return newWorld(limit, window, item("s"), item("m"))
}

// drawCommand draws from few names, so that commands often meet.
func drawCommand(t *rapid.T) sale.Command {
	buyer := pick(t, "buyer", "ann", "bob", "cat")
	key := pick(t, "key", "1", "2", "3")
	sku := pick(t, "sku", "s", "s", "m", "l")
	quantity := pick[int64](t, "quantity", 1, 1, 2)
	reference := pick(t, "reference", "a", "a", "b", "c")
	limit := pick[int64](t, "limit", 0, 1, 2)
	evenIfConfirmed := rapid.Bool().Draw(t, "even")
	writeOff := rapid.Bool().Draw(t, "write off")
	delta := pick[int64](t, "delta", -2, -1, 1, 3)
	control := pick[sale.Command](t, "control",
		sale.Configure{LimitPerBuyer: &limit},
		sale.Configure{PaymentWindow: new(60 * limit), Paused: new(true)},
		sale.ChangeItem{SKU: sku, LimitPerBuyer: &limit, Price: &limit},
		sale.AddItem{Item: sale.Item{SKU: "l", Stock: 2, LimitPerBuyer: limit}},
	)

	o := reservation(buyer, key, sku, quantity)
	record := sale.Record{Order: o}
	expire := sale.Expire{ID: o.ID}
	// A command that is listed several times is drawn more often.
	return pick[sale.Command](t, "command",
		record, record, record, record,
		sale.Record{Order: o, Rejected: true},
		sale.Pay{ID: o.ID, Reference: reference},
		sale.Pay{ID: o.ID, Reference: reference, Amount: new(int64(150))},
		sale.Pay{ID: o.ID, Reference: reference, Amount: new(int64(60))},
		sale.Pay{ID: o.ID, Reference: reference, Amount: new(int64(30)), Discount: 20},
		sale.Refund{ID: o.ID, Reference: reference},
		sale.Refund{ID: o.ID, Reference: reference, Part: &sale.PartRefund{Reference: key, Amount: 30}},
		sale.Cancel{ID: o.ID, EvenIfConfirmed: evenIfConfirmed, WriteOff: writeOff},
		expire, expire,
		sale.Extend{ID: o.ID, PayBy: epoch().Add(200 * time.Second)},
		sale.AdjustStock{Key: reference + buyer, StockChange: sale.StockChange{SKU: sku, Delta: delta}},
		control,
	)
}

func TestAnyCommandsKeepThePromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		for range rapid.IntRange(1, 12).Draw(t, "batches") {
			commands := rapid.SliceOfN(rapid.Custom(drawCommand), 1, 10).Draw(t, "batch")
			w.now = w.now.Add(pick(t, "wait", 0, time.Second, 100*time.Second))
			doAndCheckBatch(t, w, commands)
			checkCounters(t, w)
			// Close acts only as a batch's first change, so it gets a batch of its own.
			if rapid.IntRange(0, 15).Draw(t, "close") == 7 {
				w.do(sale.Close{})
			}
		}
		checkJournal(t, w)
	})
}

// doAndCheckBatch runs a batch, and checks that it comes to what its commands
// would, one by one and each sent twice (P4).
func doAndCheckBatch(t *rapid.T, w *world, commands []sale.Command) {
	single := w.clone()
	for i, result := range w.do(commands...) {
		alone := single.do(commands[i])[0]
		if !reflect.DeepEqual(result, alone) {
			t.Fatalf("command %d: %+v in the batch, %+v alone", i, result, alone)
		}
		before := single.clone()
		single.do(commands[i])
		if !reflect.DeepEqual(single, before) {
			t.Fatalf("P4: sent again, %+v changed the sale", commands[i])
		}
	}
	if !reflect.DeepEqual(w, single) {
		t.Fatalf("the batch left\n%+v\nits commands\n%+v", w, single)
	}
}

// checkCounters recounts from the orders, so a unit that is stranded or given
// back twice shows (P2).
func checkCounters(t *rapid.T, w *world) {
	type holder struct {
		sku    string
		status sale.Status
	}
	var confirmedMinor, discounts int64
	units := map[holder]int64{}
	orders := map[sale.Status]int64{}
	money := map[sale.PaymentStatus]int64{}
	for _, o := range w.orders {
		units[holder{sku: o.SKU, status: o.Status}] += o.Quantity
		orders[o.Status]++
		checkMoney(t, o)
		for _, p := range o.Payments {
			money[p.Status] += p.Amount
			for _, refund := range p.Refunds {
				money[p.Status] -= refund.Amount
				money[sale.Refunded] += refund.Amount
			}
			if p.Status == sale.Applied {
				discounts += p.Discount
			}
		}
		if o.Status == sale.Confirmed {
			confirmedMinor += o.Price * o.Quantity
		}
	}
	for sku, item := range w.items {
		if item.Available() < 0 {
			t.Fatalf("P1: %+v is oversold", item)
		}
		unpaid := units[holder{sku: sku, status: sale.Unpaid}]
		confirmed := units[holder{sku: sku, status: sale.Confirmed}]
		if item.Unpaid != unpaid || item.Confirmed != confirmed {
			t.Fatalf("P2: %+v, but the orders hold %v", item, units)
		}
	}
	want := sale.Totals{
		Unpaid:         orders[sale.Unpaid],
		Confirmed:      orders[sale.Confirmed],
		Expired:        orders[sale.Expired],
		Cancelled:      orders[sale.Cancelled],
		Failed:         orders[sale.Failed],
		ConfirmedMinor: sale.SumOf(confirmedMinor),
		TakingsMinor:   sale.SumOf(money[sale.Applied]),
		PartialMinor:   sale.SumOf(money[sale.Partial]),
		DiscountMinor:  sale.SumOf(discounts),
		RefundDueMinor: sale.SumOf(money[sale.RefundDue]),
		RefundedMinor:  sale.SumOf(money[sale.Refunded]),
	}
	if w.sale.Totals != want || orders[sale.Queued] > 0 {
		t.Fatalf("the totals are %+v, but the orders come to %+v", w.sale.Totals, want)
	}
}

// checkMoney checks that an order keeps only the money that it should, and is confirmed only by enough of it.
func checkMoney(t *rapid.T, o sale.Order) {
	var applied, partial int64
	for _, p := range o.Payments {
		mayKeep := p.Status == sale.Applied && o.Status == sale.Confirmed ||
			p.Status == sale.Partial && o.Status.Holds()
		if p.ForTheOrder() && !mayKeep || p.Kept() < 0 {
			t.Fatalf("%+v keeps money that it should not", o)
		}
		if p.Status == sale.Applied || p.WasApplied {
			applied += p.Amount + p.Discount
		}
		if p.Status == sale.Partial {
			partial += p.Kept() + p.Discount
		}
	}
	confirmedByPayment := o.Status == sale.Confirmed && !o.PayBy.IsZero()
	if confirmedByPayment && applied < o.Total() {
		t.Fatalf("%+v is confirmed for too little", o)
	}
	if partial > 0 && partial >= o.Total() {
		t.Fatalf("%+v has had enough, and still waits", o)
	}
}

// replay is a sale as its journal gives it, up to some change.
type replay struct {
	settings sale.Settings
	items    map[string]sale.Item
	orders   map[sale.OrderID]sale.Order
}

// checkJournal replays every change, and checks stock and limits as they stood
// at each (P1).
func checkJournal(t *rapid.T, w *world) {
	r := &replay{items: map[string]sale.Item{}, orders: map[sale.OrderID]sale.Order{}}
	for _, c := range w.journal {
		switch {
		case c.Settings != nil:
			r.settings = *c.Settings
		case c.Item != nil:
			r.items[c.Item.SKU] = *c.Item
		case c.Kind.OfOrder():
			r.applyOrder(t, c)
		}
	}
	for sku, item := range r.items {
		if r.held(anyBuyer, sku) > item.Stock || item != w.items[sku].Item {
			t.Fatalf("P1: orders hold %d of %+v", r.held(anyBuyer, sku), item)
		}
	}
	if !reflect.DeepEqual(r.orders, w.orders) {
		t.Fatalf("the journal leads to\n%+v\nnot\n%+v", r.orders, w.orders)
	}
}

// applyOrder takes in a change to an order, and checks that it was right at that point.
func (r *replay) applyOrder(t *rapid.T, c sale.Change) {
	o := c.Order
	before := r.orders[o.ID]
	r.orders[o.ID] = o
	if o.Version != max(before.Version, 1)+1 {
		t.Fatalf("version %d follows %d", o.Version, before.Version)
	}

	item := r.items[o.SKU]
	takesUnits := o.Status.Holds() && !before.Status.Holds()
	overSaleLimit := exceeds(r.held(o.Buyer, anySKU), r.settings.LimitPerBuyer)
	overItemLimit := exceeds(r.held(o.Buyer, o.SKU), item.LimitPerBuyer)
	if takesUnits && (overSaleLimit || overItemLimit) {
		t.Fatalf("P1: %+v takes its buyer past a limit", o)
	}

	failedAsSoldOut := c.Kind == sale.OrderFailed && o.Reason == sale.SoldOut
	if failedAsSoldOut && r.held(anyBuyer, o.SKU)+o.Quantity <= item.Stock {
		t.Fatalf("P2: %+v failed, though its units were there", o)
	}
}

const anyBuyer, anySKU = "", ""

// held returns the units of the SKU that the buyer's orders hold.
func (r *replay) held(buyer, sku string) (units int64) {
	for _, o := range r.orders {
		buyerMatches := buyer == anyBuyer || o.Buyer == buyer
		skuMatches := sku == anySKU || o.SKU == sku
		if o.Status.Holds() && buyerMatches && skuMatches {
			units += o.Quantity
		}
	}
	return units
}

// exceeds reports whether the units pass a limit, of which 0 means none.
func exceeds(units, limit int64) bool { return limit > 0 && units > limit }
