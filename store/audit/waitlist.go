package audit

import (
	"container/heap"
	"time"

	"doorbuster/sale"
)

// line is the waiting orders of a replay.
type line struct {
	orders map[uint64]waiter
	// queues has, for each number of a hold, the priorities that its orders have or had.
	queues map[uint32]*queue
}

// waiter is what the replay keeps of a waiting order.
type waiter struct {
	sale.Priority
	sale.Entrant
	passed   bool  // it is blocked or refused, so others may go before it
	reserved int64 // in milliseconds
	due      int32 // its place by the published draw, once the list has been read
}

type queued struct {
	sale.Priority
	key uint64
}

// queue is a heap with the best priority on top.
type queue []queued

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i].Before(q[j].Priority) }
func (q queue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }

func (q *queue) Push(element any) {
	next, _ := element.(queued)
	*q = append(*q, next)
}

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

// put takes in an order's new state.
func (l *line) put(key uint64, hold uint32, o sale.Order) {
	if o.Status != sale.Waiting {
		delete(l.orders, key)
		return
	}
	w := l.orders[key]
	w.Priority = o.Priority()
	w.reserved = o.CreatedAt.UnixMilli()
	w.passed = o.Blocked || o.Refused
	w.Chances = uint8(max(1, o.Chances))
	w.Lot, _ = sale.ParseLot(o.Lot) // it has none without a draw
	l.orders[key] = w
	if l.queues[hold] == nil {
		l.queues[hold] = &queue{}
	}
	heap.Push(l.queues[hold], queued{Priority: w.Priority, key: key})
}

// holdsBefore returns the numbers of the holds that anyone before that priority waits for.
func (l *line) holdsBefore(p sale.Priority) (holds []uint32) {
	for hold, q := range l.queues {
		for q.Len() > 0 && !l.isCurrent((*q)[0]) {
			heap.Pop(q)
		}
		if q.Len() == 0 {
			delete(l.queues, hold)
		} else if (*q)[0].Before(p) {
			holds = append(holds, hold)
		}
	}
	return holds
}

func (l *line) isCurrent(q queued) bool {
	w, waits := l.orders[q.key]
	return waits && w.Priority == q.Priority && !w.passed
}

// checkServed checks P7 for a waiting order that is about to get its units.
func (r *replay) checkServed(o sale.Order, at time.Time) {
	current := sale.Sale{Settings: r.settings, Draw: r.draw, Totals: sale.Totals{Waiting: 1}}
	outOfTurn := current.AwaitsPlaces() && o.Place == 0
	if !current.Serves(at) || outOfTurn || o.Blocked || r.hasPaused(o.Lines) {
		r.report("order %s was served in entry %d, when it could not be", o.ID, r.head.Seq)
	}
	for _, hold := range r.line.holdsBefore(o.Priority()) {
		if lines := r.holds.lines[hold]; r.Fit(lines) && !r.hasPaused(lines) {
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

// fittingBefore returns what those before that priority wait for, and could take now.
func (r *replay) fittingBefore(p sale.Priority, at time.Time) (fitting []sale.Lines) {
	if len(r.line.orders) == 0 || !at.Before(r.settings.EndsAt) {
		return nil
	}
	for _, hold := range r.line.holdsBefore(p) {
		if lines := r.holds.lines[hold]; r.Fit(lines) {
			fitting = append(fitting, lines)
		}
	}
	return fitting
}

// checkNotJumped checks P7 for an order that has just taken units without waiting for them.
func (r *replay) checkNotJumped(o sale.Order, fitted []sale.Lines) {
	for _, lines := range fitted {
		if !r.Fit(lines) {
			r.report("order %s took units in entry %d that someone who waits for %v could have had",
				o.ID, r.head.Seq, lines)
		}
	}
}
