package audit

import (
	"container/heap"
	"time"

	"doorbuster/sale"
)

// waitlist is the waiting orders of a replay.
type waitlist struct {
	orders map[uint64]waitingOrder
	// heaps has, for each number of a hold, the priorities that its orders have or had.
	heaps map[uint32]*priorityHeap
}

// waitingOrder is what the replay keeps of a waiting order.
type waitingOrder struct {
	sale.Priority
	sale.Entrant
	skipped        bool  // it is blocked or refused, so others may go before it
	reservedMillis int64 // in milliseconds
	expectedPlace  int32 // its place by the published draw, once the list has been read
}

type heapItem struct {
	sale.Priority
	key uint64
}

// priorityHeap is a heap with the best priority on top.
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

// put takes in an order's new state.
func (l *waitlist) put(key uint64, lineSet uint32, o sale.Order) {
	if o.Status != sale.Waiting {
		delete(l.orders, key)
		return
	}
	w := l.orders[key]
	w.Priority = o.Priority()
	w.reservedMillis = o.CreatedAt.UnixMilli()
	w.skipped = o.Blocked || o.Refused
	w.Chances = uint8(max(1, o.Chances))
	w.Lot, _ = sale.ParseLot(o.Lot) // it has none without a draw
	l.orders[key] = w
	if l.heaps[lineSet] == nil {
		l.heaps[lineSet] = &priorityHeap{}
	}
	heap.Push(l.heaps[lineSet], heapItem{Priority: w.Priority, key: key})
}

// lineSetsAhead returns the numbers of the holds that anyone before that priority waits for.
func (l *waitlist) lineSetsAhead(p sale.Priority) (numbers []uint32) {
	for lineSet, q := range l.heaps {
		for q.Len() > 0 && !l.isCurrent((*q)[0]) {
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

func (l *waitlist) isCurrent(q heapItem) bool {
	w, waits := l.orders[q.key]
	return waits && w.Priority == q.Priority && !w.skipped
}

// checkServed checks P7 for a waiting order that is about to get its units.
func (r *replay) checkServed(o sale.Order, at time.Time) {
	current := sale.Sale{Settings: r.settings, Draw: r.draw, Totals: sale.Totals{Waiting: 1}}
	beforeItsPlace := current.AwaitsPlaces() && o.Place == 0
	if !current.Serves(at) || beforeItsPlace || o.Blocked || r.hasPaused(o.Lines) {
		r.report("order %s was served in entry %d, when it could not be", o.ID, r.head.Seq)
	}
	for _, lineSet := range r.waitlist.lineSetsAhead(o.Priority()) {
		if lines := r.lineSets.lines[lineSet]; r.Fit(lines) && !r.hasPaused(lines) {
			r.report("order %s was served in entry %d, while a better-placed one for %v fitted",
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

// servableAhead returns what those before that priority wait for, and could take now.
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

// checkNotOvertaken checks P7 for an order that has just taken units without waiting for them.
func (r *replay) checkNotOvertaken(o sale.Order, servable []sale.Lines) {
	for _, lines := range servable {
		if !r.Fit(lines) {
			r.report("order %s took units in entry %d that someone who waits for %v could have had",
				o.ID, r.head.Seq, lines)
		}
	}
}
