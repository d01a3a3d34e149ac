package sale_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"doorbuster/sale"
)

func TestAnyCommandsKeepTheLine(t *testing.T) {
	served, placed := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		w.do(sale.Configure{WaitingList: new(true)})
		if pick(t, "draw", false, false, true) {
			w.do(sale.Configure{DrawAt: new(epoch().Add(8 * time.Millisecond)), LimitPerBuyer: new(int64(4))})
		}
		for range rapid.IntRange(3, 12).Draw(t, "batches") {
			w.now = w.now.Add(pick(t, "wait", 100*time.Second, 0, time.Second))
			doAndCheckBatch(t, w, rapid.SliceOfN(rapid.Custom(w.drawCommand), 1, 10).Draw(t, "batch"))
			if pick(t, "advance the draw", false, true) {
				w.advanceDraw(t)
			}
			if pick(t, "serve", false, true) {
				served += w.serveAndCheck(t)
			}
			checkCounters(t, w)
			checkGroups(t, w)
		}
		checkJournal(t, w)
		for _, o := range w.orders {
			placed += int(min(1, o.Place))
		}
	})
	if served < 100 || placed < 100 {
		t.Errorf("only %d were served and %d placed, which shows too little", served, placed)
	}
}

// advanceDraw takes a draw one step on. The places go to buyers in the reverse of the alphabet.
func (w *world) advanceDraw(t *rapid.T) {
	if w.sale.AwaitsSealing() {
		w.do(sale.Seal{Of: w.sale})
		return
	}
	placeOf := func(o sale.Order) int64 { return int64('d' - o.Buyer[0]) }
	unplaced := slices.DeleteFunc(w.line(), func(o sale.Order) bool { return o.Place != 0 })
	slices.SortStableFunc(unplaced, func(a, b sale.Order) int { return int(placeOf(a) - placeOf(b)) })
	some := min(len(unplaced), pick(t, "places", 9, 1))
	for _, o := range unplaced[:some] {
		w.do(sale.AssignPlace{ID: o.ID, Place: placeOf(o)})
	}
	if some == len(unplaced) {
		w.do(sale.FinishDraw{})
	}
}

// serveAndCheck serves until there is no more to do, and checks that nobody is left who could be served (P2).
func (w *world) serveAndCheck(t *rapid.T) (served int) {
	horizon := epoch().Add(pick(t, "horizon", time.Hour, time.Hour, 5*time.Millisecond))
	serve := sale.Serve{RecordedBefore: horizon, MaxOrders: pick(t, "most", 1000, 1)}
	before := w.line()
	for rounds := 0; !w.do(serve)[0].Repeat; rounds++ {
		if rounds > len(before) {
			t.Fatal("serving does not end")
		}
	}
	for _, o := range before {
		due := o.Place != 0 || o.CreatedAt.Before(horizon) && !w.sale.AwaitsPlaces()
		mayBeServed := due && !w.sale.Paused && !w.sale.AwaitsSealing() && !w.blocked[o.Buyer] && !w.hasPaused(o)
		stillWaits := w.orders[o.ID].Status == sale.Waiting
		switch {
		case !stillWaits && !mayBeServed:
			t.Fatalf("%+v was served before its time", o)
		case !stillWaits:
			served++
		case mayBeServed && w.stocks().Fit(o.Lines):
			t.Fatalf("P2: %+v fits, and still waits", o)
		}
	}
	return served
}

func (w *world) hasPaused(o sale.Order) bool {
	return slices.ContainsFunc(o.Lines, func(line sale.Line) bool { return w.items[line.SKU].Paused })
}

func (w *world) stocks() sale.Stocks {
	stocks := sale.NewStocks()
	for sku, item := range w.items {
		stocks.Items[sku] = &item
	}
	for name, pool := range w.pools {
		stocks.Pools[name] = &pool
	}
	return stocks
}

// checkGroups recounts the groups from the line.
func checkGroups(t *rapid.T, w *world) {
	orders := map[sale.Shape]int64{}
	for _, o := range w.line() {
		if o.Blocked != w.blocked[o.Buyer] {
			t.Fatalf("%+v is not as blocked as its buyer", o)
		}
		if o.Blocked {
			continue
		}
		orders[o.Lines.Shape()]++
		if group := w.groups[o.Lines.Shape()]; group.Orders == 0 || o.Priority().Before(group.First) {
			t.Fatalf("%+v is not in the group %+v", o, group)
		}
	}
	for shape, group := range w.groups {
		if group.Orders != orders[shape] {
			t.Fatalf("%+v has %d orders", group, orders[shape])
		}
	}
}

// putAndCheckTurn takes in an order's new state, and checks P7: it has got no units that someone ahead could have had.
func (r *replay) putAndCheckTurn(t *rapid.T, before, o sale.Order) {
	standing := sale.LastPriority()
	if before.Status == "" || before.Status == sale.Waiting {
		standing = o.Priority()
	}
	var fitted []sale.Order
	for _, other := range r.orders {
		waits := other.Status == sale.Waiting && !r.blocked[other.Buyer]
		if waits && other.Priority().Before(standing) && r.fits(other) {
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
			t.Fatalf("P7: %+v went before %+v", o, ahead)
		}
	}
}

func joiner(buyer, key, sku string, quantity int64) sale.Record {
	o := reservation(buyer, key, sku, quantity)
	o.Joined = epoch().Add(time.Second).UnixMicro()
	return sale.Record{Order: o}
}

func TestAJoinerWhoWaitsForAnotherItemTooOvertakesAWinner(t *testing.T) {
	w := newWorld(2, 0, sale.Item{SKU: "a"}, sale.Item{SKU: "b", Stock: 1})
	w.do(sale.Configure{WaitingList: new(true)})
	earlier := joiner("ann", "1", "a", 1)
	earlier.Order.Joined = 1
	w.do(earlier)
	results := w.do(joiner("ann", "2", "b", 1), sale.Record{Order: reservation("bob", "1", "b", 1)})
	if results[0].Order.Status != sale.Waiting || results[1].Order.Status != sale.Confirmed {
		t.Errorf("got %+v", results)
	}
}

func TestOddWishesAreBoundedAndShutNobodyElseOut(t *testing.T) {
	w := newWorld(0, 0, sale.Item{SKU: "a"}, sale.Item{SKU: "b"})
	w.do(sale.Configure{WaitingList: new(true)})
	var odd []sale.Command
	for i := range int64(sale.MaxGroups) {
		odd = append(odd, joiner("bot", fmt.Sprint(i), "a", 1+i))
	}
	odd = append(odd, joiner("bot", "odd", "b", 99), joiner("bot", "known", "a", 99), joiner("ann", "1", "b", 2))
	last := w.do(odd...)[sale.MaxGroups:]
	othersWait := last[1].Order.Status == sale.Waiting && last[2].Order.Status == sale.Waiting
	if last[0].Order.Reason != sale.SoldOut || !othersWait {
		t.Errorf("got %+v", last)
	}
}

func TestADrawThatIsDueCannotBeVoidedNorAVoidOneRevived(t *testing.T) {
	w := newWorld(1, 0, sale.Item{SKU: "a"})
	w.do(sale.Configure{DrawAt: new(epoch().Add(time.Minute))})
	entrant := w.do(joiner("ann", "1", "a", 1))[0].Order
	end := sale.Configure{EndsAt: new(epoch().Add(-time.Hour))}

	due := w.clone()
	due.now = epoch().Add(2 * time.Minute)
	if due.do(end); !due.sale.AwaitsSealing() || due.sale.State(due.now) != sale.Ended {
		t.Errorf("ending left %+v", due.sale)
	}
	w.do(end, sale.FailWaiting{ID: entrant.ID})
	if err := w.do(sale.Configure{EndsAt: new(epoch().Add(time.Hour))})[0].Err; sale.CodeOf(err) != sale.WrongStatus {
		t.Errorf("opening it again gave %v", err)
	}
}

func TestAnOrderThatFitsIsNotRefusedByAFullWaitingList(t *testing.T) {
	w := newWorld(0, 60, sale.Item{SKU: "a", Stock: 1}, sale.Item{SKU: "b", Stock: 1}, sale.Item{SKU: "gone"})
	w.do(sale.Configure{WaitingList: new(true)})
	basket := func(buyer string, lines ...sale.Line) sale.Command {
		o := reservation(buyer, "k", "a", 1)
		o.Lines, o.Joined = lines, 1
		return sale.Record{Order: o}
	}
	one := func(sku string) sale.Line { return sale.Line{SKU: sku, Quantity: 1} }
	commands := []sale.Command{basket("fits", one("a"), one("b")), basket("does not", one("a"), one("gone"))}
	book := w.load(sale.NeedsOf(commands))
	book.OtherGroups = sale.MaxGroups
	results := book.Decide(w.now, commands)
	if results[0].Order.Status != sale.Waiting || results[1].Order.Reason != sale.SoldOut {
		t.Errorf("got %+v", results)
	}
	w.save(book)
	if served := w.do(sale.Serve{RecordedBefore: epoch(), MaxOrders: 10})[0].Order; served.Buyer != "fits" {
		t.Errorf("served %+v", served)
	}
}
