package audit

import (
	"container/heap"
	"time"

	"doorbuster/sale"
)

// waitlist is the sale's waiting list, as computed from the journal entries that the audit has read so far.
type waitlist struct {
	orders map[uint64]waitingOrder
	// The field "heaps" has one heap of waiting orders for each combination of SKUs and quantities. The map key is the
	// ID of the combination. A heap element becomes outdated when its order leaves the waiting list, changes priority,
	// or is marked as skipped. Such an element is removed only when it reaches the top of its heap.
	heaps map[uint32]*priorityHeap
}

// waitingOrder is the audit's compact form of an order on the waiting list.
type waitingOrder struct {
	sale.Priority
	sale.Entrant
	// The field "skipped" is true if the buyer is blocked, or if the database failed to update the order. Later orders
	// on the waiting list may then get units first.
	skipped        bool
	lineSet        uint32 // identifies the order's SKUs and quantities (see lineSets)
	reservedMillis int64  // when the gate accepted the order, in Unix milliseconds
	expectedPlace  int32  // the order's rank in the published draw; 0 until checkList has set it
}

type heapItem struct {
	sale.Priority
	key uint64
}

// priorityHeap is a heap whose top is the order that must get units first.
type priorityHeap []heapItem

func (q priorityHeap) Len() int           { return len(q) }
func (q priorityHeap) Less(i, j int) bool { return q[i].Before(q[j].Priority) }
func (q priorityHeap) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }

func (q *priorityHeap) Push(element any) {
	next, _ := element.(heapItem)
	*q = append(*q, next)
}

func (q *priorityHeap) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

// put stores the new state of a waiting order, or removes the order if it has left the waiting list.
func (l *waitlist) put(key uint64, lineSet uint32, o sale.Order) {
	if o.Status != sale.Waiting {
		delete(l.orders, key)
		return
	}
	w := l.orders[key]
	w.Priority = o.Priority()
	w.lineSet = lineSet
	w.reservedMillis = o.CreatedAt.UnixMilli()
	w.skipped = o.Blocked || o.Refused
	w.Chances = uint8(max(1, o.Chances))
	w.Lot, _ = sale.ParseLot(o.Lot) // the lot is empty in a sale without a draw
	l.orders[key] = w
	if l.heaps[lineSet] == nil {
		l.heaps[lineSet] = &priorityHeap{}
	}
	heap.Push(l.heaps[lineSet], heapItem{Priority: w.Priority, key: key})
}

// lineSetsAhead looks at the waiting orders that have a higher priority than p. Each order asks for a combination of
// SKUs and quantities. The function returns the IDs of these combinations, without duplicates.
func (l *waitlist) lineSetsAhead(p sale.Priority) (numbers []uint32) {
	for lineSet, q := range l.heaps {
		for q.Len() > 0 && !l.isCurrent((*q)[0], lineSet) {
			heap.Pop(q)
		}
		if q.Len() == 0 {
			delete(l.heaps, lineSet)
		} else if (*q)[0].Before(p) {
			numbers = append(numbers, lineSet)
		}
	}
	return numbers
}

func (l *waitlist) isCurrent(q heapItem, lineSet uint32) bool {
	w, waits := l.orders[q.key]
	return waits && w.Priority == q.Priority && w.lineSet == lineSet && !w.skipped
}

// checkServed runs just before a waiting order gets units. It checks that the order was allowed to get units. It also
// reports a problem if there were enough units for an earlier order on the waiting list.
func (r *replay) checkServed(o sale.Order, at time.Time) {
	current := sale.Sale{Settings: r.settings, Draw: r.draw, Totals: sale.Totals{Waiting: 1}}
	beforeItsPlace := current.AwaitsPlaces() && o.Place == 0
	if !current.CanServe(at) || beforeItsPlace || o.Blocked || r.hasPaused(o.Lines) {
		r.report("order %s was served in journal entry %d, at a time when serving it was not allowed", o.ID, r.head.Seq)
	}
	for _, lineSet := range r.waitlist.lineSetsAhead(o.Priority()) {
		if lines := r.lineSets.lines[lineSet]; r.Fit(lines) && !r.hasPaused(lines) {
			r.report("order %s was served in journal entry %d, "+
				"although there were enough units for an order ahead of it that was waiting for %v",
				o.ID, r.head.Seq, lines)
		}
	}
}

func (r *replay) hasPaused(lines sale.Lines) bool {
	for _, line := range lines {
		if r.item(line.SKU).Paused {
			return true
		}
	}
	return false
}

// servableAhead looks at the waiting orders that have a higher priority than p. It returns the SKUs and quantities of
// each such order that could be filled from the free stock.
func (r *replay) servableAhead(p sale.Priority, at time.Time) (servable []sale.Lines) {
	if len(r.waitlist.orders) == 0 || !at.Before(r.settings.EndsAt) {
		return nil
	}
	for _, lineSet := range r.waitlist.lineSetsAhead(p) {
		if lines := r.lineSets.lines[lineSet]; r.Fit(lines) {
			servable = append(servable, lines)
		}
	}
	return servable
}

// checkNotOvertaken checks that order o did not take units that should have gone to a waiting order. The argument
// "servable" lists the SKUs and quantities of the waiting orders that could be filled before o took its units. The
// function reports a problem if one of these waiting orders cannot be filled any more.
func (r *replay) checkNotOvertaken(o sale.Order, servable []sale.Lines) {
	for _, lines := range servable {
		if !r.Fit(lines) {
			r.report("order %s took units in journal entry %d that should have gone to an order waiting for %v",
				o.ID, r.head.Seq, lines)
		}
	}
}
