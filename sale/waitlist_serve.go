package sale

import (
	"maps"
	"slices"
	"time"
)

// Serve gives their units to the best-placed waiting orders that fit. One that does not is passed over, and keeps
// its place. Its result is a repeat if there is no more to do for now.
type Serve struct {
	// RecordedBefore is a time, by the gate's clock, before which every reservation has been recorded.
	RecordedBefore time.Time
	MaxOrders      int
	// SkipThrough leaves out the orders up to this priority whose rows the database has refused.
	SkipThrough Priority
}

// refusedRetryDelay is after how long a waiting order is tried again, if the database has refused its row.
const refusedRetryDelay = 10 * time.Second

func (c Serve) needs(n *Needs) { n.Serve = &c }

// Serves reports whether anyone may be served now.
func (s Sale) Serves(now time.Time) bool {
	return s.Totals.Waiting > 0 && !s.Paused && now.Before(s.EndsAt) && !s.AwaitsSealing()
}

// cutoff returns the priority from which nobody may be served yet.
func (c Serve) cutoff(s Sale) Priority {
	if s.AwaitsPlaces() { // which are written from the first on
		return Priority{Place: NoPlace}
	}
	return PriorityAt(c.RecordedBefore)
}

// servable reports whether an order with these lines could be served now.
func (w *WorkingSet) servable(lines Lines) bool {
	isPaused := func(line Line) bool { return w.Items[line.SKU].Paused }
	return w.Fit(lines) && !slices.ContainsFunc(lines, isPaused)
}

// GroupFront is the first orders of a group.
type GroupFront struct {
	Orders   []Order
	Complete bool // it has no others
}

// LoadFronts puts into a book that has every group the fronts of the foremost that fit. read returns a group's
// first orders that the command does not skip, by their priority.
func (c Serve) LoadFronts(w *WorkingSet, read func(shape Shape, limit int) ([]Order, error)) error {
	const usualGroups, usualOrders = 50, 1000
	unfit := func(shape Shape) bool { return !w.servable(w.Groups[shape].Lines) }
	shapes := slices.DeleteFunc(slices.Collect(maps.Keys(w.Groups)), unfit)
	slices.SortFunc(shapes, func(x, y Shape) int { return w.Groups[x].First.Compare(w.Groups[y].First) })

	best := c.cutoff(w.Sale) // of the orders that have been read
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

// candidate is a waiting order or, with none, all of a group that has not been read.
type candidate struct {
	Priority
	lines Lines
	order *Order
}

// candidates returns the line as far as the book knows it, the best first.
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
	if !w.Sale.Serves(w.gateNow) {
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
	// No waiting order fits until the sale changes. Only an order whose row was refused may succeed without a change.
	w.Sale.ServeAt = time.Time{}
	if c.SkipThrough != (Priority{}) {
		w.Sale.ServeAt = w.gateNow.Add(refusedRetryDelay)
	}
	return result
}

// updateFirstPriorities moves each group's first priority up to what has been read of it, so that the next look need not
// read it again.
func (c Serve) updateFirstPriorities(w *WorkingSet) {
	if c.SkipThrough != (Priority{}) {
		return // the fronts may lack their very first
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

// SkipWaiting notes that the database has refused to serve an order, so that those behind it may be. It keeps its
// place, and is tried again.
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
