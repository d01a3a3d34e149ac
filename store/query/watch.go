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
	// A watch looks often just after a queued order has joined it, and then less and less.
	minWatchInterval = 3 * time.Millisecond
	maxWatchInterval = 100 * time.Millisecond

	// closedSaleWakeInterval is how often those who wait in a closed sale look anyway. Its orders are cached apart from its
	// position, and may show a change later.
	closedSaleWakeInterval = 2 * time.Second

	// fewWaiters can all look at their own orders for less than it costs to read the journal.
	fewWaiters = 16
)

// watch is all who are waiting for a change to one sale's orders. One goroutine looks at the sale's position
// for them, so that they cost nothing while it stands still.
type watch struct {
	speedUp chan struct{}
	stop    context.CancelFunc

	mu      sync.Mutex
	waiters map[sale.OrderID]map[chan struct{}]struct{}
}

// watches has a sale's watch for as long as anyone waits.
type watches struct {
	mu      sync.Mutex
	bySale  map[string]*watch
	running sync.WaitGroup
}

// watchOrder returns a channel that gets a value whenever the order may have changed, until leave is called.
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
	var seen gate.Status // with no phase, so the first look wakes those who came before it
	var seenAt time.Time
	for interval := minWatchInterval; ctx.Err() == nil; {
		// After a failure the waiters wait on: what they have is still a true answer.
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

// position returns how far what a poll shows has followed the sale's journal.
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

// wakeChanged wakes those whose orders are in the entries between two positions, or all if it cannot tell.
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
		entries = entries[:min(int64(len(entries)), to.Seq-seq)] // the gate does not show the later ones yet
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

// remove returns how many orders are still waited for.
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

// signal leaves a value in the channel, unless one is there.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
