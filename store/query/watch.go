package query

import (
	"context"
	"sync"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/gate"
)

const (
	// minWatchInterval is the shortest interval at which we check whether a sale has changed. This interval applies
	// just after a long poll starts waiting for an order that is not recorded yet. The interval then grows gradually to
	// maxWatchInterval.
	minWatchInterval = 3 * time.Millisecond
	maxWatchInterval = 100 * time.Millisecond

	// For a closed sale, a long poll reads two cached values: the position of the latest journal entry, and the order.
	// These values are refreshed at different times. If the position is refreshed first, the long poll wakes up, reads
	// the old order, and misses the change. To prevent this, the long poll also reads its order again every
	// closedSaleWakeInterval.
	closedSaleWakeInterval = 2 * time.Second

	// fewWaiters is a threshold for the number of orders that a sale's long polls are watching. At or below the
	// threshold, any change in the sale wakes all of these long polls. Reading a few orders again costs less than
	// reading the journal to find out which orders changed.
	fewWaiters = 16
)

// A watch contains the long polls that wait for changes to one sale's orders. A single goroutine checks whether the
// sale has new journal entries. So the long polls themselves send no queries while the sale does not change.
type watch struct {
	speedUp chan struct{}
	stop    context.CancelFunc

	mu      sync.Mutex
	waiters map[sale.OrderID]map[chan struct{}]struct{}
}

// The type "watches" contains one [watch] for each sale that currently has long polls.
type watches struct {
	mu      sync.Mutex
	bySale  map[string]*watch
	running sync.WaitGroup
}

// watchOrder returns a channel that receives a value whenever the order may have changed. The caller must call unwatch
// when it stops waiting.
func (q *Queries) watchOrder(o *sale.Order) (changed <-chan struct{}, unwatch func()) {
	id, slug := o.ID, o.ID.Sale()
	wake := make(chan struct{}, 1)
	q.watches.mu.Lock()
	defer q.watches.mu.Unlock()
	w := q.watches.bySale[slug]
	if w == nil {
		w = q.startWatch(slug)
		q.watches.bySale[slug] = w
	}
	w.add(id, wake)
	if o.Status == sale.Queued {
		signal(w.speedUp)
	}
	return wake, func() {
		q.watches.mu.Lock()
		defer q.watches.mu.Unlock()
		if left := w.remove(id, wake); left == 0 {
			w.stop()
			delete(q.watches.bySale, slug)
		}
	}
}

func (q *Queries) startWatch(slug string) *watch {
	ctx, stop := context.WithCancel(context.Background())
	w := &watch{speedUp: make(chan struct{}, 1), stop: stop, waiters: map[sale.OrderID]map[chan struct{}]struct{}{}}
	q.watches.running.Go(func() { q.runWatch(ctx, slug, w) })
	return w
}

func (q *Queries) runWatch(ctx context.Context, slug string, w *watch) {
	// The variable "seen" starts as the zero value, which differs from every real status. So the first check always
	// finds a change, and wakes the long polls that are already waiting.
	var seen gate.Status
	var seenAt time.Time
	for interval := minWatchInterval; ctx.Err() == nil; {
		// If the check fails, the long polls keep waiting. The order state that they already have is still a valid
		// answer.
		status, err := q.position(ctx, slug)
		mayLag := status.Phase == gate.Closed && time.Since(seenAt) > closedSaleWakeInterval
		if err == nil && (status != seen || mayLag) {
			q.wakeChanged(ctx, slug, w, seen, status)
			seen = status
			seenAt = time.Now()
		}
		time.Sleep(minWatchInterval)
		select {
		case <-time.After(interval - minWatchInterval):
			interval = min(interval+interval/8, maxWatchInterval)
		case <-w.speedUp:
			interval = minWatchInterval
		case <-ctx.Done():
		}
	}
}

// The method "position" identifies the newest journal entry that the sale's gate has applied. For a closed sale, the
// method identifies the newest journal entry that the cache knows about.
func (q *Queries) position(ctx context.Context, slug string) (gate.Status, error) {
	ctx, cancel := context.WithTimeout(ctx, timing.GateCall)
	defer cancel()
	status, err := q.gate.Status(ctx, slug)
	if err != nil || status.Phase == gate.Ready {
		return status, err
	}
	closed, err := q.closedSale(ctx, slug, status.Phase, true)
	return gate.Status{Phase: gate.Closed, Position: closed.Head}, err
}

// wakeChanged wakes each long poll whose order changed between the journal entries "from" and "to". All long polls are
// woken if there are only a few long polls, or if the changed orders cannot be determined.
func (q *Queries) wakeChanged(ctx context.Context, slug string, w *watch, from, to gate.Status) {
	advanced := from.Phase == gate.Ready && to.Phase == gate.Ready && from.Seq < to.Seq
	if !advanced || w.count() <= fewWaiters {
		w.wakeAll()
		return
	}
	ctx, cancel := context.WithTimeout(ctx, timing.BestEffortCall)
	defer cancel()
	for seq := from.Seq; seq < to.Seq; {
		entries, err := q.ledger.Entries(ctx, slug, seq)
		if err != nil || len(entries) == 0 {
			w.wakeAll()
			return
		}
		// Drop the journal entries after to.Seq, because the gate does not show their changes yet.
		entries = entries[:min(int64(len(entries)), to.Seq-seq)]
		w.wakeOrdersIn(entries)
		seq += int64(len(entries))
	}
}

func (w *watch) add(id sale.OrderID, wake chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.waiters[id] == nil {
		w.waiters[id] = map[chan struct{}]struct{}{}
	}
	w.waiters[id][wake] = struct{}{}
}

// remove unregisters a long poll, and returns the number of orders that are still being watched.
func (w *watch) remove(id sale.OrderID, wake chan struct{}) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.waiters[id], wake)
	if len(w.waiters[id]) == 0 {
		delete(w.waiters, id)
	}
	return len(w.waiters)
}

func (w *watch) count() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.waiters)
}

func (w *watch) wakeAll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for id := range w.waiters {
		w.wake(id)
	}
}

func (w *watch) wakeOrdersIn(entries []sale.Entry) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, entry := range entries {
		for i := range entry.Changes {
			w.wake(entry.Changes[i].Order.ID)
		}
	}
}

func (w *watch) wake(id sale.OrderID) {
	for waiter := range w.waiters[id] {
		signal(waiter)
	}
}

// signal sends a value on the channel without blocking. It does nothing if the channel's buffer is full.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
