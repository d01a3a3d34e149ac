package sale

import (
	"maps"
	"slices"
	"time"
)

// Serve gives units to waiting orders, in order of priority. If there are too few units for an order, the order is
// skipped and keeps its priority. The result has Repeat set when no more orders can be served for now.
type Serve struct {
	// RecordedBefore is a time on the gate's clock. All reservations from before this time have been recorded.
	RecordedBefore time.Time
	MaxOrders      int
	// SkipThrough applies to waiting orders whose rows the database has rejected. Serve skips such an order if its
	// priority sorts at or before SkipThrough.
	SkipThrough Priority
}

// refusedRetryDelay is the delay before a worker retries serving an order whose row the database has rejected.
const refusedRetryDelay = 10 * time.Second

func (c Serve) needs(n *Needs) { n.Serve = &c }

// CanServe reports whether the sale has waiting orders, and its state allows serving them now.
func (s Sale) CanServe(now time.Time) bool {
	return s.Totals.Waiting > 0 && !s.Paused && now.Before(s.EndsAt) && !s.AwaitsSealing()
}

// cutoff returns the first priority that must not be served yet. Only orders that sort before it may be served.
func (c Serve) cutoff(s Sale) Priority {
	// The draw's places are saved starting with place 1. So any order that already has its place may be served.
	if s.AwaitsPlaces() {
		return Priority{Place: NoPlace}
	}
	return PriorityAt(c.RecordedBefore)
}

// servable reports whether there are enough free units for the lines, and none of their items is paused.
func (w *WorkingSet) servable(lines Lines) bool {
	isPaused := func(line Line) bool { return w.Items[line.SKU].Paused }
	return w.Fit(lines) && !slices.ContainsFunc(lines, isPaused)
}

// GroupFront contains the first waiting orders of a group, sorted by priority.
type GroupFront struct {
	Orders   []Order
	Complete bool // true if Orders contains all orders of the group
}

// LoadFronts loads the waiting orders that may be served next into w.Fronts. It reads only groups for which there are
// enough units, starting with the group that has the best priority. w must already contain every group.
//
// The function read must return up to limit orders of one group, sorted by priority, without the orders that
// SkipThrough skips.
func (c Serve) LoadFronts(w *WorkingSet, read func(shape Shape, limit int) ([]Order, error)) error {
	const usualGroups, usualOrders = 50, 1000
	unfit := func(shape Shape) bool { return !w.servable(w.Groups[shape].Lines) }
	shapes := slices.DeleteFunc(slices.Collect(maps.Keys(w.Groups)), unfit)
	slices.SortFunc(shapes, func(x, y Shape) int { return w.Groups[x].First.Compare(w.Groups[y].First) })

	best := c.cutoff(w.Sale) // the best priority among the orders read so far
	for i, shape := range shapes {
		group := w.Groups[shape]
		if !group.First.Before(c.cutoff(w.Sale)) || i >= usualGroups && best.Before(group.First) {
			break
		}
		maxThatFit := w.Supply(w.Items[group.Lines[0].SKU]).Available / group.Lines[0].Quantity
		limit := 1 + min(int(maxThatFit), c.MaxOrders, usualOrders/min(len(shapes), usualGroups))
		orders, err := read(shape, limit)
		if err != nil {
			return err
		}
		w.Fronts[shape] = GroupFront{Orders: orders, Complete: len(orders) < limit}
		for _, o := range orders {
			w.Orders[o.ID] = o
			if o.Priority().Before(best) {
				best = o.Priority()
			}
		}
	}
	return nil
}

// candidate is a waiting order that may be served. If order is nil, the candidate represents those orders of one group
// that have not been loaded yet.
type candidate struct {
	Priority
	lines Lines
	order *Order
}

// candidates returns the loaded part of the waiting list, sorted by priority.
func (w *WorkingSet) candidates() []candidate {
	var all []candidate
	for shape, group := range w.Groups {
		front := w.Fronts[shape]
		unread := candidate{Priority: group.First, lines: group.Lines}
		for i, o := range front.Orders {
			all = append(all, candidate{Priority: o.Priority(), lines: o.Lines, order: &front.Orders[i]})
			unread.Priority = o.Priority()
		}
		if !front.Complete {
			all = append(all, unread)
		}
	}
	slices.SortStableFunc(all, func(x, y candidate) int {
		if by := x.Compare(y.Priority); by != 0 || (x.order == nil) == (y.order == nil) {
			return by
		}
		if x.order == nil {
			return 1
		}
		return -1
	})
	return all
}

func (c Serve) decide(w *WorkingSet) Result {
	result := Result{Repeat: true}
	if !w.Sale.CanServe(w.gateNow) {
		return result
	}
	defer c.updateFirstPriorities(w)
	cutoff := c.cutoff(w.Sale)
	for _, next := range w.candidates() {
		switch {
		case !next.Before(cutoff):
			return result
		case !w.servable(next.lines):
			continue
		case next.order == nil || len(w.Changes) == c.MaxOrders:
			result.Repeat = false
			return result
		}
		served := *next.order
		served.Refused = false
		served.ServedAt = w.now
		result.Order = w.grantUnits(served).Order
	}
	// No waiting order can be served until the sale changes. The exception is an order whose row the database has
	// rejected, so schedule a retry if such orders were skipped.
	w.Sale.ServeAt = time.Time{}
	if c.SkipThrough != (Priority{}) {
		w.Sale.ServeAt = w.gateNow.Add(refusedRetryDelay)
	}
	return result
}

// updateFirstPriorities moves the field First of each group forward after some of the group's orders have been served.
// The next Serve command can then skip more groups without reading their orders.
func (c Serve) updateFirstPriorities(w *WorkingSet) {
	if c.SkipThrough != (Priority{}) {
		return // skipped orders were not loaded, so a group's real first order may be missing
	}
	for shape, front := range w.Fronts {
		for _, o := range front.Orders {
			w.Groups[shape].First = o.Priority()
			if w.Orders[o.ID].Status == Waiting {
				break
			}
		}
	}
}

// SkipWaiting is used when the database rejects a waiting order's row while the order is being served. It sets the
// order's Refused field, so that the orders behind it can be served. The order keeps its priority, and is retried
// later.
type SkipWaiting struct{ ID OrderID }

func (c SkipWaiting) needs(n *Needs) { n.Orders = append(n.Orders, c.ID) }

func (c SkipWaiting) decide(w *WorkingSet) Result {
	o := w.Orders[c.ID]
	if o.Status != Waiting || o.Refused {
		return Result{Order: o, Repeat: true}
	}
	o.Refused = true
	return w.put(Change{Kind: WaitlistSkipped, By: ByWorker, Note: "the database refused its row", Order: o})
}
