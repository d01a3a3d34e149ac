package sale

import (
	"maps"
	"slices"
	"time"
)

// Serve gives units to waiting orders, in order of priority. If there are too few units for an order, the order is
// skipped and keeps its priority.
//
// One Serve command might do only a part of the work, so the caller should keep sending the command. The caller can
// stop when [Result.Repeat] is true, which means "repeating this command would change nothing now".
type Serve struct {
	// RecordedBefore is a time on the gate's clock. Every order that the gate accepted before this time is already in
	// the ledger.
	RecordedBefore time.Time
	MaxOrders      int
	// SkipThrough is a position on the waiting list. Serve skips an order if the database failed to update that order
	// earlier, and the order is at or before this position.
	SkipThrough Priority
}

// refusedRetryDelay is how long a worker waits before it retries a waiting order that the database failed to update.
const refusedRetryDelay = 10 * time.Second

func (c Serve) needs(n *Needs) { n.Serve = &c }

// CanServe reports whether the sale has waiting orders, and the sale's state allows giving units to those orders now.
func (s Sale) CanServe(now time.Time) bool {
	return s.Totals.Waiting > 0 && !s.Paused && now.Before(s.EndsAt) && !s.AwaitsSealing()
}

// cutoff returns a position on the waiting list. The command gives units only to orders that are ahead of this
// position.
func (c Serve) cutoff(s Sale) Priority {
	// The draw's ranks are assigned one by one, starting with the best rank. So an order that already has a rank may
	// get units before the draw is finished, because no other order can get a better rank later.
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

// GroupFront contains the first orders of a group, sorted by their position on the waiting list. A group consists of
// the waiting orders with the same SKUs and quantities.
type GroupFront struct {
	Orders   []Order
	Complete bool // true if Orders contains all orders of the group
}

// LoadFronts fills w.Fronts with the first orders of each group. A group consists of the waiting orders with the same
// SKUs and quantities, and w must already contain every group. The groups are read in order of priority. A group is not
// read if there are too few units for one of its orders.
//
// The callback "read" must return at most "limit" orders of one group, sorted by their position on the waiting list.
// The database may have failed to update some orders earlier. The callback must omit those orders if they are at or
// before the position c.SkipThrough.
func (c Serve) LoadFronts(w *WorkingSet, read func(shape Shape, limit int) ([]Order, error)) error {
	const usualGroups, usualOrders = 50, 1000
	unfit := func(shape Shape) bool { return !w.servable(w.Groups[shape].Lines) }
	shapes := slices.DeleteFunc(slices.Collect(maps.Keys(w.Groups)), unfit)
	slices.SortFunc(shapes, func(x, y Shape) int { return w.Groups[x].First.Compare(w.Groups[y].First) })

	// The variable "best" is the earliest waiting-list position of the orders that have been read, or the cutoff if
	// that is earlier. It lets the loop stop early. After "usualGroups" groups, the loop reads another group only if
	// that group might contain an order ahead of "best".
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

// candidate is a waiting order that might get units. A candidate whose field "order" is nil is a placeholder. It stands
// for waiting orders that are not loaded yet, and that all have the same SKUs and quantities.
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
			c.announceDraw(w)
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
		w.applyPriceCuts(&served)
		result.Order = w.grantUnits(served).Order
	}
	// The remaining waiting orders cannot get units now, so do not schedule another Serve command. A later change, such
	// as a cancelled order, schedules one. But if an order was skipped after a database error, schedule a retry.
	w.Sale.ServeAt = time.Time{}
	if c.SkipThrough != (Priority{}) {
		w.Sale.ServeAt = w.gateNow.Add(refusedRetryDelay)
	}
	c.announceDraw(w)
	return result
}

// announceDraw is called when the command has served every order with a place that it can serve. The draw's result is
// not final if an order was skipped only because of a paused item or a database error.
func (c Serve) announceDraw(w *WorkingSet) {
	for _, item := range w.Items {
		if item.Paused && item.Waiting > 0 && w.Supply(item).Available > 0 {
			return
		}
	}
	if c.SkipThrough == (Priority{}) || w.Sale.Totals.Waiting == 0 {
		w.announceDraw()
	}
}

// applyPriceCuts lowers each of the order's unit prices to the item's current price, if that price is lower. An
// operator may have corrected a price while the order was waiting.
func (w *WorkingSet) applyPriceCuts(o *Order) {
	for i, line := range o.Lines {
		if price := w.Items[line.SKU].Price; price < line.Price {
			o.setLines(slices.Clone(o.Lines))
			o.Lines[i].Price = price
		}
	}
}

// updateFirstPriorities runs after some orders have received units and left the waiting list. Waiting orders with the
// same SKUs and quantities form a group, and [Group.First] says where on the list the group starts. This method moves
// that position past the orders that have left. The next [Serve] command can then avoid loading groups that start far
// back on the list.
func (c Serve) updateFirstPriorities(w *WorkingSet) {
	if c.SkipThrough != (Priority{}) {
		// Some orders were not loaded, because the database failed to update them earlier. One of those orders could
		// be the first of its group.
		return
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
