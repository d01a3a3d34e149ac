package sale_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"doorbuster/sale"
)

// Each run uses a new random seed, and a failure prints the seed. Use -rapid.seed=N to repeat a run, and
// -rapid.checks=N to test more cases.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.checks", "1000"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	os.Exit(m.Run())
}

func pick[T any](t *rapid.T, label string, from ...T) T {
	return rapid.SampledFrom(from).Draw(t, label)
}

func randomLedger(t *rapid.T) *fakeLedger {
	item := func(sku string) sale.Item {
		return sale.Item{
			SKU:           sku,
			Stock:         pick[int64](t, "stock", 8, 3, 1, 0),
			LimitPerBuyer: pick[int64](t, "item limit", 0, 0, 1, 2),
			Price:         100,
			Pools:         randomPools(t),
		}
	}
	limit := pick[int64](t, "limit", 0, 1, 3)
	window := pick[int64](t, "window", 60, 60, 0)
	pools := []sale.Pool{
		{Name: "hall", Stock: pick[int64](t, "hall", 4, 2, 9)},
		{Name: "row", Stock: pick[int64](t, "row", 3, 1, 6)},
	}
	l := newLedgerWithPools(limit, window, pools, item("s"), item("m"))
	l.addRandomLimits(t)
	return l
}

func randomPools(t *rapid.T) sale.PoolNames {
	return pick[sale.PoolNames](t, "pools", "hall", "", "hall\trow", "row")
}

func randomLines(t *rapid.T) (requestedLines sale.RequestedLines) {
	for _, sku := range pick(t, "skus", "s", "sm", "s", "m", "ms", "l", "sml") {
		quantity := pick[int64](t, "quantity", 1, 1, 2)
		requestedLines = append(requestedLines, sale.RequestedLine{SKU: string(sku), Quantity: quantity})
	}
	return requestedLines
}

// randomCommand generates a random command. It uses only a few buyers, keys and SKUs, so that commands often affect the
// same data. Most commands refer to an existing order.
func (l *fakeLedger) randomCommand(t *rapid.T) sale.Command {
	buyer := pick(t, "buyer", "ann", "bob", "cat")
	key := pick(t, "key", "1", "1", "2", "3")
	sku := pick(t, "sku", "s", "s", "m", "l")
	reference := pick(t, "reference", "a", "a", "b", "c")
	limit := pick[int64](t, "limit", 0, 1, 2)
	evenIfConfirmed := rapid.Bool().Draw(t, "even")
	writeOff := rapid.Bool().Draw(t, "write off")
	delta := pick[int64](t, "delta", -2, -1, 1, 3)
	control := pick[sale.Command](t, "control",
		sale.Configure{LimitPerBuyer: &limit},
		sale.Configure{PaymentWindow: new(60 * limit), Paused: new(limit == 0)},
		sale.Block{Buyer: buyer, Blocked: limit == 0},
		sale.ChangeItem{SKU: sku, Paused: new(limit == 0)},
		sale.ChangeItem{SKU: sku, LimitPerBuyer: &limit, Price: &limit},
		sale.AddItem{Item: sale.Item{SKU: "l", Stock: 2, LimitPerBuyer: limit, Pools: randomPools(t)}},
		sale.ChangeItem{SKU: sku, Pools: new(randomPools(t))},
		sale.AdjustStock{Key: reference + key, StockChange: sale.StockChange{Pool: "hall", Delta: delta}},
	)

	o := reservation(buyer, key, sku, 1)
	// Give each order a different creation time, computed from the key and the buyer. The test records the orders in a
	// random sequence, so an older order may be recorded after a newer order.
	o.CreatedAt = epoch().Add(time.Duration(4*(key[0]-'1')+buyer[0]-'a') * time.Millisecond)
	if l.sale.WaitingList && rapid.Bool().Draw(t, "joined") {
		o.Joined = o.CreatedAt.UnixMicro()
	}
	if l.sale.HasDraw() {
		o.Lot = strings.Repeat(buyer[:1], 32)
	}
	o.Lines = nil
	for _, requested := range randomLines(t) {
		o.Lines = append(o.Lines, sale.Line{SKU: requested.SKU, Quantity: requested.Quantity, Price: 100})
	}
	o.Metadata = pick[sale.Metadata](t, "metadata", "", `{"a":"1"}`)
	if l.sale.Limits.UseIdentities() {
		o.Identities = pick[sale.Identities](t, "phone", "phone=a", "phone=b", "")
	}
	card := sale.Identification{
		KeyID:      "key",
		Identities: pick[sale.Identities](t, "card", "card=a", "card=a", "card=b"),
	}
	record := sale.Record{Order: o}
	rejection := sale.Record{Order: o, Rejected: true}
	if len(l.orders) > 0 && pick(t, "known", true, true, false) {
		o = l.orders[pick(t, "order", l.likelyOrders()...)]
	}
	changeLines := sale.ChangeLines{ID: o.ID, Lines: randomLines(t), Version: max(2, o.Version)}
	expire := sale.Expire{ID: o.ID}
	// A command that is listed several times is picked more often.
	return pick[sale.Command](t, "command",
		record, record, record, expire, record, record, expire,
		rejection,
		sale.Pay{ID: o.ID, Reference: reference},
		sale.Pay{ID: o.ID, Reference: reference, Identification: card},
		sale.Pay{ID: o.ID, Reference: reference, Amount: new(int64(150))},
		sale.Pay{ID: o.ID, Reference: reference, Amount: new(int64(60)), Identification: card},
		sale.Pay{ID: o.ID, Reference: reference, Amount: new(int64(30)), Discount: 20},
		sale.Refund{ID: o.ID, Reference: reference},
		sale.Refund{ID: o.ID, Reference: reference, Part: &sale.PartialRefund{Reference: key, Amount: 30}},
		sale.Cancel{ID: o.ID, EvenIfConfirmed: evenIfConfirmed, WriteOff: writeOff},
		sale.Cancel{ID: o.ID, EvenIfConfirmed: true, Fee: pick[int64](t, "fee", 10, 100, 120)},
		expire, expire, expire,
		changeLines, changeLines, changeLines,
		sale.SetMetadata{ID: o.ID, Metadata: pick[sale.Metadata](t, "new metadata", "", `{"a":"2"}`)},
		sale.Extend{ID: o.ID, PayBy: epoch().Add(200 * time.Second)},
		sale.AdjustStock{Key: reference + buyer, StockChange: sale.StockChange{SKU: sku, Delta: delta}},
		sale.SetStock{
			StockName: pick(t, "stock", sale.StockName{SKU: sku}, sale.StockName{Pool: "hall"}),
			Stock:     2 * limit,
		},
		control,
	)
}

// likelyOrders lists the IDs of all orders. An order that holds units is listed several times, because most random
// orders fail, and few commands change a failed order.
func (l *fakeLedger) likelyOrders() (ids []sale.OrderID) {
	for _, id := range slices.Sorted(maps.Keys(l.orders)) {
		ids = append(ids, id)
		if o := l.orders[id]; o.Status.Holds() {
			ids = append(ids, slices.Repeat([]sale.OrderID{id}, 2*len(o.Lines))...)
		}
	}
	return ids
}

func TestRandomCommandsKeepStockLimitsAndMoneyCorrect(t *testing.T) {
	seen, overLimit := map[sale.Kind]int{}, map[sale.Kind]int{}
	rapid.Check(t, func(t *rapid.T) {
		l := randomLedger(t)
		for range rapid.IntRange(1, 12).Draw(t, "batches") {
			commands := rapid.SliceOfN(rapid.Custom(l.randomCommand), 1, 10).Draw(t, "batch")
			l.now = l.now.Add(pick(t, "wait", 100*time.Second, 0, time.Second))
			doAndCheckBatch(t, l, commands)
			checkCounters(t, l)
			checkSchedule(t, l)
			// The Close command does nothing if an earlier command in the same batch has changed the sale. So the test
			// runs this command in a separate batch.
			if rapid.IntRange(0, 15).Draw(t, "close") == 7 {
				l.do(sale.Close{})
			}
		}
		checkJournal(t, l)
		for _, c := range l.journal {
			if strings.Contains(c.Note, "exceed the limit of") {
				overLimit[c.Kind]++
			}
			if len(c.Order.Lines) > 1 {
				seen[c.Kind]++
			}
		}
	})
	if overLimit[sale.OrderFailed] < 5 || overLimit[sale.PaymentRefundDue] == 0 {
		t.Errorf("too few orders and payments reached a limit by identity for a useful test: %v", overLimit)
	}
	for _, kind := range []sale.Kind{sale.OrderChanged, sale.OrderConfirmed, sale.OrderExpired, sale.OrderCancelled} {
		if seen[kind] < 5 {
			t.Errorf("only %d baskets had a change of kind %s, too few for a useful test", seen[kind], kind)
		}
	}
}

// doAndCheckBatch runs the commands as one batch. It then runs them one at a time on a copy of the ledger, and checks
// that the results are the same. On the copy, each command runs twice, to check that the command is idempotent.
func doAndCheckBatch(t *rapid.T, l *fakeLedger, commands []sale.Command) {
	single := l.clone()
	for i, result := range l.do(commands...) {
		unchanged := single.clone()
		alone := single.do(commands[i])[0]
		checkStocks(t, commands[i], unchanged, single)
		checkLimits(t, single)
		checkMoneyMoves(t, commands[i], unchanged.orders[alone.Order.ID], single.orders[alone.Order.ID])
		if !reflect.DeepEqual(result, alone) {
			t.Fatalf("command %d: %+v in the batch, %+v alone", i, result, alone)
		}
		before := single.clone()
		again := single.do(commands[i])[0]
		if !reflect.DeepEqual(single, before) {
			t.Fatalf("repeating %+v changed the sale", commands[i])
		}
		// A repeated command must return the same result, except for AddItem. A repeated AddItem returns the error
		// "item_exists", which tells the caller that the item was added.
		if _, adds := commands[i].(sale.AddItem); !adds && !sameResult(alone, again) {
			t.Fatalf("%+v returned %+v the first time, but %+v when repeated", commands[i], alone, again)
		}
	}
	if !reflect.DeepEqual(l, single) {
		t.Fatalf("the batch resulted in\n%+v\nbut its commands, run one at a time, resulted in\n%+v", l, single)
	}
}

// checkStocks checks that one command did not oversell. An item or pool has a shortfall if orders hold more units than
// its stock contains. Only SetStock may cause or increase a shortfall. During a shortfall, no order may get more units.
func checkStocks(t *rapid.T, command sale.Command, before, after *fakeLedger) {
	_, sets := command.(sale.SetStock)
	check := func(name string, was, is sale.Units) {
		sold := is.Unpaid+is.Confirmed > was.Unpaid+was.Confirmed
		if is.Shortfall() > was.Shortfall() && !sets || is.Shortfall() > 0 && sold || is.Stock < 0 {
			t.Fatalf("oversold: %+v changed the stock of %s from %+v to %+v", command, name, was, is)
		}
	}
	for sku, item := range after.items {
		check(sku, before.items[sku].Units(), item.Units())
	}
	for name, pool := range after.pools {
		check(name, before.pools[name].Units(), pool.Units())
	}
}

// checkSchedule checks that the sale's next expiry check is scheduled early enough for every unpaid order.
func checkSchedule(t *rapid.T, l *fakeLedger) {
	due := l.sale.ExpiryDue()
	for _, o := range l.orders {
		expires := o.PayBy.Add(time.Duration(l.sale.PaymentGrace) * time.Second)
		if o.Status == sale.Unpaid && (due.IsZero() || due.After(expires)) {
			t.Fatalf("%+v expires at %v, but the next expiry check is at %v", o, expires, due)
		}
	}
}

func sameResult(first, again sale.Result) bool {
	return reflect.DeepEqual(first.Order, again.Order) && reflect.DeepEqual(first.Err, again.Err)
}

// checkCounters recomputes the counters and totals from the orders. This detects units that were never released or were
// released twice.
func checkCounters(t *rapid.T, l *fakeLedger) {
	type holder struct {
		sku, pool string
		status    sale.Status
	}
	var want sale.Totals
	units := map[holder]int64{}
	orders := map[sale.Status]int64{}
	for _, o := range l.orders {
		for _, line := range o.Lines {
			units[holder{sku: line.SKU, status: o.Status}] += line.Quantity
			for _, pool := range l.items[line.SKU].Pools.List() {
				units[holder{pool: pool, status: o.Status}] += line.Quantity
			}
			if o.Status == sale.Confirmed {
				want.ConfirmedMinor.Add(line.Price * line.Quantity)
			}
		}
		orders[o.Status]++
		checkMoney(t, o)
		addMoney(&want, o)
	}
	for sku, item := range l.items {
		unpaid := units[holder{sku: sku, status: sale.Unpaid}]
		confirmed := units[holder{sku: sku, status: sale.Confirmed}]
		if item.Unpaid != unpaid || item.Confirmed != confirmed {
			t.Fatalf("the counters are %+v, but the orders hold %v", item, units)
		}
	}
	for name, pool := range l.pools {
		unpaid := units[holder{pool: name, status: sale.Unpaid}]
		confirmed := units[holder{pool: name, status: sale.Confirmed}]
		if pool.Unpaid != unpaid || pool.Confirmed != confirmed {
			t.Fatalf("the counters are %+v, but the orders hold %v", pool, units)
		}
	}
	want.Waiting = orders[sale.Waiting]
	want.Unpaid = orders[sale.Unpaid]
	want.Confirmed = orders[sale.Confirmed]
	want.Expired = orders[sale.Expired]
	want.Cancelled = orders[sale.Cancelled]
	want.Failed = orders[sale.Failed]
	if l.sale.Totals != want || orders[sale.Queued] > 0 {
		t.Fatalf("the totals are %+v, but the orders add up to %+v", l.sale.Totals, want)
	}
}
