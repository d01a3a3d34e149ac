package sale

import (
	"maps"
	"slices"
	"time"
)

// Serve gives units to waiting orders, in order of priority. If there are too few units for an order, the order is
// skipped and keeps its priority.
//
// For this command, [Result.Repeat] means "the work is done". The field is true if no more waiting orders can get units
// now. If the field is false, the caller should send Serve again.
type Serve struct {
	// RecordedBefore is a time on the gate's clock. All reservations from before this time have been recorded.
	RecordedBefore time.Time
	MaxOrders      int
	// SkipThrough makes Serve skip a waiting order if two conditions are true. The database failed to update the order
	// in an earlier attempt, and the order's priority sorts at or before SkipThrough.
	SkipThrough Priority
}

// refusedRetryDelay is how long a worker waits before it retries a waiting order that the database failed to update.
const refusedRetryDelay = 10 * time.Second

func (c Serve) needs(n *Needs) { n.Serve = &c }

// CanServe reports whether the sale has waiting orders, and the sale's state allows giving units to those orders now.
func (s Sale) CanServe(now time.Time) bool {
	return s.Totals.Waiting > 0 && !s.Paused && now.Before(s.EndsAt) && !s.AwaitsSealing()
}

// cutoff returns the priority at which Serve must stop. Only orders that sort before this priority may get units.
func (c Serve) cutoff(s Sale) Priority {
	// A draw assigns places in ascending order. While the draw is in progress, an order that already has its place may
	// get units, because no order can later get a better place.
	if s.AwaitsPlaces() {
		return Priority{Place: NoPlace}
	}
	return PriorityAt(c.RecordedBefore)
}

// servable reports whether there are enough free units for the lines, and no line is for a paused item.
func (w *WorkingSet) servable(lines Lines) bool {
	isPaused := func(line Line) bool { return w.Items[line.SKU].Paused }
	return w.Fit(lines) && !slices.ContainsFunc(lines, isPaused)
}

// GroupFront contains the first waiting orders of a [Group], sorted by priority.
type GroupFront struct {
	Orders   []Order
	Complete bool // true if Orders contains all orders of the group
}

// LoadFronts loads the waiting orders that may get units next into w.Fronts. Waiting orders with the same SKUs and
// quantities form a group, and w must already contain every group. The groups are read in order of priority. A group is
// skipped if there are too few units for one of its orders.
//
// The callback "read" must return at most "limit" orders of one group, sorted by priority. The callback must omit the
// orders that are skipped because of c.SkipThrough.
func (c Serve) LoadFronts(w *WorkingSet, read func(shape Shape, limit int) ([]Order, error)) error {
	const usualGroups, usualOrders = 50, 1000
	unfit := func(shape Shape) bool { return !w.servable(w.Groups[shape].Lines) }
	shapes := slices.DeleteFunc(slices.Collect(maps.Keys(w.Groups)), unfit)
	slices.SortFunc(shapes, func(x, y Shape) int { return w.Groups[x].First.Compare(w.Groups[y].First) })

	best := c.cutoff(w.Sale) // the priority that sorts first among the orders read so far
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

// candidate is a waiting order that may get units. If order is nil, the candidate is a placeholder for a [Group]'s
// remaining orders, which are not loaded yet.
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
	// No more waiting orders can get units until the sale changes, so Serve normally does not need to run again. The
	// exception is an order that was skipped after a database error. Schedule a retry for that case.
	w.Sale.ServeAt = time.Time{}
	if c.SkipThrough != (Priority{}) {
		w.Sale.ServeAt = w.gateNow.Add(refusedRetryDelay)
	}
	return result
}

// updateFirstPriorities runs after some orders have received units and left the waiting list. It updates [Group.First],
// the lower bound for the priorities in each group of waiting orders. With a more exact bound, the next [Serve] command
// loads fewer orders.
func (c Serve) updateFirstPriorities(w *WorkingSet) {
	if c.SkipThrough != (Priority{}) {
		return // skipped orders were not loaded, so we do not know which waiting order is first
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

// SkipWaiting is the command for a waiting order that the database failed to update. It sets [Order.Refused], so that
// later orders on the waiting list can get units first. The skipped order keeps its priority, and is retried later.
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
