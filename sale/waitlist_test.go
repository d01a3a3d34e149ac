package sale_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"doorbuster/sale"
)

func TestRandomCommandsServeTheWaitlistInOrder(t *testing.T) {
	served, placed := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		l := randomLedger(t)
		l.do(sale.Configure{WaitingList: new(true)})
		if pick(t, "draw", false, false, true) {
			l.do(sale.Configure{DrawAt: new(epoch().Add(8 * time.Millisecond)), LimitPerBuyer: new(int64(4))})
		}
		for range rapid.IntRange(3, 12).Draw(t, "batches") {
			l.now = l.now.Add(pick(t, "wait", 100*time.Second, 0, time.Second))
			doAndCheckBatch(t, l, rapid.SliceOfN(rapid.Custom(l.randomCommand), 1, 10).Draw(t, "batch"))
			if pick(t, "advance the draw", false, true) {
				l.advanceDraw(t)
			}
			if pick(t, "serve", false, true) {
				served += l.serveAndCheck(t)
			}
			checkCounters(t, l)
			checkGroups(t, l)
		}
		checkJournal(t, l)
		for _, o := range l.orders {
			placed += int(min(1, o.Place))
		}
	})
	if served < 100 || placed < 100 {
		t.Errorf("only %d orders were served and %d got a place, too few for a useful test", served, placed)
	}
}

// advanceDraw runs the next step of the draw. Buyers get their places in reverse alphabetical order.
func (l *fakeLedger) advanceDraw(t *rapid.T) {
	if l.sale.AwaitsSealing() {
		l.do(sale.Seal{Of: l.sale})
		return
	}
	placeOf := func(o sale.Order) int64 { return int64('d' - o.Buyer[0]) }
	unplaced := slices.DeleteFunc(l.waitlist(), func(o sale.Order) bool { return o.Place != 0 })
	slices.SortStableFunc(unplaced, func(a, b sale.Order) int { return int(placeOf(a) - placeOf(b)) })
	some := min(len(unplaced), pick(t, "places", 9, 1))
	for _, o := range unplaced[:some] {
		l.do(sale.AssignPlace{ID: o.ID, Place: placeOf(o)})
	}
	if some == len(unplaced) {
		l.do(sale.FinishDraw{})
	}
}

// serveAndCheck repeats the Serve command until no more waiting orders can get units. It then checks that exactly the
// expected orders got units.
func (l *fakeLedger) serveAndCheck(t *rapid.T) (served int) {
	recordedBefore := epoch().Add(pick(t, "recordedBefore", time.Hour, time.Hour, 5*time.Millisecond))
	serve := sale.Serve{RecordedBefore: recordedBefore, MaxOrders: pick(t, "max orders", 1000, 1)}
	before := l.waitlist()
	for rounds := 0; !l.do(serve)[0].Repeat; rounds++ {
		if rounds > len(before) {
			t.Fatal("serving does not end")
		}
	}
	for _, o := range before {
		due := o.Place != 0 || o.CreatedAt.Before(recordedBefore) && !l.sale.AwaitsPlaces()
		mayBeServed := due && !l.sale.Paused && !l.sale.AwaitsSealing() && !l.blocked[o.Buyer] && !l.hasPausedItem(o)
		stillWaits := l.orders[o.ID].Status == sale.Waiting
		switch {
		case !stillWaits && !mayBeServed:
			t.Fatalf("%+v was served too early", o)
		case !stillWaits:
			served++
		case mayBeServed && l.stocks().Fit(o.Lines):
			t.Fatalf("%+v is still waiting, although enough units are free", o)
		}
	}
	return served
}

func (l *fakeLedger) hasPausedItem(o sale.Order) bool {
	return slices.ContainsFunc(o.Lines, func(line sale.Line) bool { return l.items[line.SKU].Paused })
}

func (l *fakeLedger) stocks() sale.Stocks {
	stocks := sale.NewStocks()
	for sku, item := range l.items {
		stocks.Items[sku] = &item
	}
	for name, pool := range l.pools {
		stocks.Pools[name] = &pool
	}
	return stocks
}

// checkGroups groups the waiting orders by their SKUs and quantities, and compares the result with the stored groups.
func checkGroups(t *rapid.T, l *fakeLedger) {
	orders := map[sale.Shape]int64{}
	for _, o := range l.waitlist() {
		if o.Blocked != l.blocked[o.Buyer] {
			t.Fatalf("the Blocked field of %+v differs from its buyer's blocked status", o)
		}
		if o.Blocked {
			continue
		}
		orders[o.Lines.Shape()]++
		if group := l.groups[o.Lines.Shape()]; group.Orders == 0 || o.Priority().Before(group.First) {
			t.Fatalf("%+v is not in the group %+v", o, group)
		}
	}
	for shape, group := range l.groups {
		if group.Orders != orders[shape] {
			t.Fatalf("%+v has %d orders", group, orders[shape])
		}
	}
}

// putAndCheckPriority stores an order's new state. The test fails if the order took units that should have gone to an
// earlier order on the waiting list.
func (r *replay) putAndCheckPriority(t *rapid.T, before, o sale.Order) {
	priority := sale.LastPriority()
	if before.Status == "" || before.Status == sale.Waiting {
		priority = o.Priority()
	}
	var fitted []sale.Order
	for _, other := range r.orders {
		waits := other.Status == sale.Waiting && !r.blocked[other.Buyer]
		if waits && other.Priority().Before(priority) && r.fits(other) {
			fitted = append(fitted, other)
		}
	}
	r.orders[o.ID] = o
	if !o.Status.Holds() {
		return
	}
	for _, ahead := range fitted {
		paused := slices.ContainsFunc(ahead.Lines, func(line sale.Line) bool { return r.items[line.SKU].Paused })
		if before.Status == sale.Waiting && !paused || before.Status != sale.Waiting && !r.fits(ahead) {
			t.Fatalf("%+v got units before %+v, which has a better priority", o, ahead)
		}
	}
}

func joinedAtGate(buyer, key, sku string, quantity int64) sale.Record {
	o := reservation(buyer, key, sku, quantity)
	o.Joined = epoch().Add(time.Second).UnixMicro()
	return sale.Record{Order: o}
}

func TestAWaitingOrderThatIsRecordedFirstDoesNotTakeReservedUnits(t *testing.T) {
	l := newLedger(2, 0, sale.Item{SKU: "a"}, sale.Item{SKU: "b", Stock: 1})
	l.do(sale.Configure{WaitingList: new(true)})
	earlier := joinedAtGate("ann", "1", "a", 1)
	earlier.Order.Joined = 1
	l.do(earlier)
	results := l.do(joinedAtGate("ann", "2", "b", 1), sale.Record{Order: reservation("bob", "1", "b", 1)})
	if results[0].Order.Status != sale.Waiting || results[1].Order.Status != sale.Confirmed {
		t.Errorf("got %+v", results)
	}
}

func TestUnusualQuantitiesAreLimitedAndDoNotBlockOtherBuyers(t *testing.T) {
	l := newLedger(0, 0, sale.Item{SKU: "a"}, sale.Item{SKU: "b"})
	l.do(sale.Configure{WaitingList: new(true)})
	var unusual []sale.Command
	for i := range int64(sale.MaxGroups) {
		unusual = append(unusual, joinedAtGate("bot", fmt.Sprint(i), "a", 1+i))
	}
	unusual = append(unusual,
		joinedAtGate("bot", "unusual", "b", 99),
		joinedAtGate("bot", "known", "a", 99),
		joinedAtGate("ann", "1", "b", 2),
	)
	last := l.do(unusual...)[sale.MaxGroups:]
	othersWait := last[1].Order.Status == sale.Waiting && last[2].Order.Status == sale.Waiting
	if last[0].Order.Reason != sale.SoldOut || !othersWait {
		t.Errorf("got %+v", last)
	}
}

func TestADueDrawCannotBeVoidedAndAVoidDrawCannotBeReopened(t *testing.T) {
	l := newLedger(1, 0, sale.Item{SKU: "a"})
	l.do(sale.Configure{DrawAt: new(epoch().Add(time.Minute))})
	entrant := l.do(joinedAtGate("ann", "1", "a", 1))[0].Order
	end := sale.Configure{EndsAt: new(epoch().Add(-time.Hour))}

	due := l.clone()
	due.now = epoch().Add(2 * time.Minute)
	if due.do(end); !due.sale.AwaitsSealing() || due.sale.State(due.now) != sale.Ended {
		t.Errorf("after ending the sale, its state is %+v", due.sale)
	}
	l.do(end, sale.FailWaiting{ID: entrant.ID})
	if err := l.do(sale.Configure{EndsAt: new(epoch().Add(time.Hour))})[0].Err; sale.CodeOf(err) != sale.WrongStatus {
		t.Errorf("reopening the sale returned %v", err)
	}
}

func TestADrawThatIsMovedIntoThePastIncludesAnOrderFromTheSameMillisecond(t *testing.T) {
	l := newLedger(1, 0, sale.Item{SKU: "a"})
	l.do(sale.Configure{DrawAt: new(epoch().Add(time.Minute))})
	entrant := l.do(joinedAtGate("ann", "1", "a", 1))[0].Order
	l.now = entrant.CreatedAt
	l.do(sale.Configure{DrawAt: new(epoch().Add(-time.Hour))})
	if wait := l.sale.DrawAt.Sub(entrant.CreatedAt); wait != time.Millisecond {
		t.Errorf("the draw is %v after the order", wait)
	}
}

func TestAnOrderThatFitsIsNotRefusedByAFullWaitingList(t *testing.T) {
	l := newLedger(0, 60, sale.Item{SKU: "a", Stock: 1}, sale.Item{SKU: "b", Stock: 1}, sale.Item{SKU: "gone"})
	l.do(sale.Configure{WaitingList: new(true)})
	basket := func(buyer string, lines ...sale.Line) sale.Command {
		o := reservation(buyer, "k", "a", 1)
		o.Lines, o.Joined = lines, 1
		return sale.Record{Order: o}
	}
	one := func(sku string) sale.Line { return sale.Line{SKU: sku, Quantity: 1} }
	commands := []sale.Command{basket("fits", one("a"), one("b")), basket("does not", one("a"), one("gone"))}
	set := l.load(sale.NeedsOf(commands))
	set.OtherGroups = sale.MaxGroups
	results := set.Decide(l.now, commands)
	if results[0].Order.Status != sale.Waiting || results[1].Order.Reason != sale.SoldOut {
		t.Errorf("got %+v", results)
	}
	l.save(set)
	if served := l.do(sale.Serve{RecordedBefore: epoch(), MaxOrders: 10})[0].Order; served.Buyer != "fits" {
		t.Errorf("served %+v", served)
	}
}
