package sale

import (
	"maps"
	"slices"
	"time"
)

// Serve gives units to waiting orders, in order of priority. If there are too few units for an order, the order is
// skipped and keeps its priority.
//
// One Serve command may do only a part of the work. The caller should send Serve again until [Result.Repeat] is true.
// That value means that another Serve command would change nothing now.
type Serve struct {
	// RecordedBefore is a time on the gate's clock. Every order that the gate accepted before this time is already in
	// the ledger.
	RecordedBefore time.Time
	MaxOrders      int
	// SkipThrough applies only to waiting orders that the database failed to update earlier. Serve skips such orders
	// from the front of the waiting list up to and including this priority.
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

// LoadFronts fills w.Fronts with the first orders of each group. A group consists of the waiting orders with the same
// SKUs and quantities, and w must already contain every group. The groups are read in order of priority. A group is not
// read if there are too few units for one of its orders.
//
// The callback "read" must return at most "limit" orders of one group, sorted by priority. The callback must omit an
// order if the database failed to update it earlier, unless the order's priority is after c.SkipThrough.
func (c Serve) LoadFronts(w *WorkingSet, read func(shape Shape, limit int) ([]Order, error)) error {
	const usualGroups, usualOrders = 50, 1000
	unfit := func(shape Shape) bool { return !w.servable(w.Groups[shape].Lines) }
	shapes := slices.DeleteFunc(slices.Collect(maps.Keys(w.Groups)), unfit)
	slices.SortFunc(shapes, func(x, y Shape) int { return w.Groups[x].First.Compare(w.Groups[y].First) })

	// The variable "best" starts as the priority at which Serve must stop. Whenever the loop reads an order with an
	// earlier priority, "best" becomes that order's priority.
	best := c.cutoff(w.Sale)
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
	// The remaining waiting orders cannot get units now, so do not schedule another Serve command. A later change, such
	// as a cancelled order, schedules one. But if an order was skipped after a database error, schedule a retry.
	w.Sale.ServeAt = time.Time{}
	if c.SkipThrough != (Priority{}) {
		w.Sale.ServeAt = w.gateNow.Add(refusedRetryDelay)
	}
	return result
}

// updateFirstPriorities runs after some orders have received units and left the waiting list. Waiting orders with the
// same SKUs and quantities form a group, and [Group.First] is a lower bound for the priorities in the group. This
// method makes that bound more exact, so that the next [Serve] command loads fewer orders.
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
