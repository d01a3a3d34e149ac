package sale_test

import (
	"flag"
	"os"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"doorbuster/sale"
)

// TestMain fixes the seed. Flags such as -rapid.seed=0 -rapid.checks=100000 override it.
func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "20270301") != nil || flag.Set("rapid.checks", "400") != nil {
		os.Exit(2)
	}
	os.Exit(m.Run())
}

func pick[T any](t *rapid.T, label string, from ...T) T {
	return rapid.SampledFrom(from).Draw(t, label)
}

func drawWorld(t *rapid.T) *world {
	item := func(sku string) sale.Item {
		return sale.Item{SKU: sku, Stock: pick[int64](t, "stock", 0, 1, 3, 8), LimitPerBuyer: pick[int64](t, "item limit", 0, 0, 1, 2)}
	}
	return newWorld(pick[int64](t, "limit", 0, 1, 3), pick[int64](t, "window", 60, 60, 0), item("s"), item("m"))
}

// drawCommand draws from few names, so that commands often meet.
func drawCommand(t *rapid.T) sale.Command {
	o := reservation(pick(t, "buyer", "ann", "bob", "cat"), pick(t, "key", "1", "2", "3"), pick(t, "sku", "s", "s", "m", "l"), pick[int64](t, "quantity", 1, 1, 2))
	reference, limit := pick(t, "reference", "a", "b"), pick[int64](t, "limit", 0, 1, 2)
	record := sale.Record{Order: o}
	return pick[sale.Command](t, "command",
		record, record, record, record, sale.Record{Order: o, Rejected: true},
		sale.Pay{ID: o.ID, Reference: reference}, sale.Pay{ID: o.ID, Reference: reference, Amount: new(int64(150))},
		sale.Refund{ID: o.ID, Reference: reference},
		sale.Cancel{ID: o.ID, EvenIfConfirmed: rapid.Bool().Draw(t, "even"), WriteOff: rapid.Bool().Draw(t, "write off")},
		sale.Expire{ID: o.ID}, sale.Expire{ID: o.ID}, sale.Extend{ID: o.ID, PayBy: epoch().Add(200 * time.Second)},
		sale.AdjustStock{Key: reference + o.Buyer, StockChange: sale.StockChange{SKU: o.SKU, Delta: pick[int64](t, "delta", -2, -1, 1, 3)}},
		pick[sale.Command](t, "control",
			sale.Configure{LimitPerBuyer: &limit}, sale.Configure{PaymentWindow: new(60 * limit), Paused: new(true)},
			sale.ChangeItem{SKU: o.SKU, LimitPerBuyer: &limit, Price: &limit}, sale.AddItem{Item: sale.Item{SKU: "l", Stock: 2, LimitPerBuyer: limit}},
		),
	)
}

func TestAnyCommandsKeepThePromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		for range rapid.IntRange(1, 12).Draw(t, "batches") {
			commands := rapid.SliceOfN(rapid.Custom(drawCommand), 1, 10).Draw(t, "batch")
			w.now = w.now.Add(pick(t, "wait", 0, time.Second, 100*time.Second))

			// A batch comes to what its commands would, one by one and each sent twice.
			single := w.clone()
			for i, result := range w.do(commands...) {
				alone := single.do(commands[i])[0]
				if !reflect.DeepEqual(result, alone) {
					t.Fatalf("command %d: %+v in the batch, %+v alone", i, result, alone)
				}
				before := single.clone()
				if single.do(commands[i]); !reflect.DeepEqual(single, before) {
					t.Fatalf("P4: sent again, %+v changed the sale", commands[i])
				}
			}
			if !reflect.DeepEqual(w, single) {
				t.Fatalf("the batch left\n%+v\nits commands\n%+v", w, single)
			}
			checkCounters(t, w)
			if rapid.IntRange(0, 15).Draw(t, "close") == 7 { // it acts only as a batch's first change
				w.do(sale.Close{})
			}
		}
		checkJournal(t, w)
	})
}

// checkCounters recounts from the orders, so a unit that is stranded or given
// back twice shows (P2).
func checkCounters(t *rapid.T, w *world) {
	type holder struct {
		sku    string
		status sale.Status
	}
	var confirmedMinor int64
	units, orders := map[holder]int64{}, map[sale.Status]int64{}
	money := map[sale.PaymentStatus]int64{}
	for _, o := range w.orders {
		units[holder{o.SKU, o.Status}] += o.Quantity
		orders[o.Status]++
		applied := 0
		for _, p := range o.Payments {
			if money[p.Status] += p.Amount; p.Status == sale.Applied {
				applied++
			}
		}
		if o.Status == sale.Confirmed {
			confirmedMinor += o.Price * o.Quantity
			applied--
		}
		if applied > 0 {
			t.Fatalf("%+v keeps money that it should not", o)
		}
	}
	for sku, item := range w.items {
		if item.Available() < 0 {
			t.Fatalf("P1: %+v is oversold", item)
		}
		if item.Unpaid != units[holder{sku, sale.Unpaid}] || item.Confirmed != units[holder{sku, sale.Confirmed}] {
			t.Fatalf("P2: %+v, but the orders hold %v", item, units)
		}
	}
	want := sale.Totals{
		Unpaid: orders[sale.Unpaid], Confirmed: orders[sale.Confirmed], Expired: orders[sale.Expired], Cancelled: orders[sale.Cancelled],
		Failed: orders[sale.Failed], ConfirmedMinor: sale.SumOf(confirmedMinor),
		TakingsMinor: sale.SumOf(money[sale.Applied]), RefundDueMinor: sale.SumOf(money[sale.RefundDue]), RefundedMinor: sale.SumOf(money[sale.Refunded]),
	}
	if w.sale.Totals != want || orders[sale.Queued] > 0 {
		t.Fatalf("the totals are %+v, but the orders come to %+v", w.sale.Totals, want)
	}
}

// checkJournal replays every change, and checks stock and limits as they stood
// at each (P1).
func checkJournal(t *rapid.T, w *world) {
	var settings sale.Settings
	items, orders := map[string]sale.Item{}, map[sale.OrderID]sale.Order{}
	held := func(buyer, sku string) (units int64) {
		for _, o := range orders {
			if o.Status.Holds() && (buyer == "" || o.Buyer == buyer) && (sku == "" || o.SKU == sku) {
				units += o.Quantity
			}
		}
		return units
	}
	for _, c := range w.journal {
		switch o := c.Order; {
		case c.Settings != nil:
			settings = *c.Settings
		case c.Item != nil:
			items[c.Item.SKU] = *c.Item
		case c.Kind.OfOrder():
			before := orders[o.ID]
			if orders[o.ID] = o; o.Version != max(before.Version, 1)+1 {
				t.Fatalf("version %d follows %d", o.Version, before.Version)
			}
			over := func(limit, units int64) bool { return limit > 0 && units > limit }
			if o.Status.Holds() && !before.Status.Holds() &&
				(over(settings.LimitPerBuyer, held(o.Buyer, "")) || over(items[o.SKU].LimitPerBuyer, held(o.Buyer, o.SKU))) {
				t.Fatalf("P1: %+v takes its buyer past a limit", o)
			}
			if c.Kind == sale.OrderFailed && o.Reason == sale.SoldOut && held("", o.SKU)+o.Quantity <= items[o.SKU].Stock {
				t.Fatalf("P2: %+v failed, though its units were there", o)
			}
		}
	}
	for sku, item := range items {
		if held("", sku) > item.Stock || item != w.items[sku].Item {
			t.Fatalf("P1: orders hold %d of %+v", held("", sku), item)
		}
	}
	if !reflect.DeepEqual(orders, w.orders) {
		t.Fatalf("the journal leads to\n%+v\nnot\n%+v", orders, w.orders)
	}
}

func TestAnOrderIDKeepsItsPartsApartAndNamesItsSale(t *testing.T) {
	id := sale.NewOrderID("kicks", "ab", "c")
	if parsed, err := sale.ParseOrderID(string(id)); err != nil || parsed.Sale() != "kicks" || id != sale.NewOrderID("kicks", "ab", "c") {
		t.Errorf("%s reads as %s, %v", id, parsed, err)
	}
	for _, other := range []sale.OrderID{sale.NewOrderID("kicks", "a", "bc"), sale.NewOrderID("kicksa", "b", "c"), sale.NewOrderID("kicks", "Ab", "c")} {
		if other.Key() == id.Key() {
			t.Errorf("%s has the key of %s", other, id)
		}
	}
}
