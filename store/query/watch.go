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
	shortestPause = 3 * time.Millisecond
	longestPause  = 100 * time.Millisecond

	// closedPause is how often those who wait in a closed sale look anyway. Its orders are cached apart from its
	// position, and may show a change later.
	closedPause = 2 * time.Second

	// fewWaiters can all look at their own orders for less than it costs to read the journal.
	fewWaiters = 16
)

// watch is all who are waiting for a change to one sale's orders. One goroutine looks at the sale's position
// for them, so that they cost nothing while it stands still.
type watch struct {
	hurry chan struct{}
	stop  context.CancelFunc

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
func (s *Queries) watchOrder(o *sale.Order) (changed <-chan struct{}, leave func()) {
	id, slug := o.ID, o.ID.Sale()
	wake := make(chan struct{}, 1)
	s.watches.mu.Lock()
	defer s.watches.mu.Unlock()
	w := s.watches.bySale[slug]
	if w == nil {
		w = s.startWatch(slug)
		s.watches.bySale[slug] = w
	}
	w.add(id, wake)
	if o.Status == sale.Queued {
		signal(w.hurry)
	}
	return wake, func() {
		s.watches.mu.Lock()
		defer s.watches.mu.Unlock()
		if left := w.remove(id, wake); left == 0 {
			w.stop()
			delete(s.watches.bySale, slug)
		}
	}
}

func (s *Queries) startWatch(slug string) *watch {
	ctx, stop := context.WithCancel(context.Background())
	w := &watch{hurry: make(chan struct{}, 1), stop: stop, waiters: map[sale.OrderID]map[chan struct{}]struct{}{}}
	s.watches.running.Go(func() { s.keepWatch(ctx, slug, w) })
	return w
}

func (s *Queries) keepWatch(ctx context.Context, slug string, w *watch) {
	var seen gate.Status // with no phase, so the first look wakes those who came before it
	var seenAt time.Time
	for pause := shortestPause; ctx.Err() == nil; {
		// After a failure the waiters wait on: what they have is still a true answer.
		at, err := s.position(ctx, slug)
		mayLag := at.Phase == gate.Closed && time.Since(seenAt) > closedPause
		if err == nil && (at != seen || mayLag) {
			s.wakeChanged(ctx, slug, w, seen, at)
			seen = at
			seenAt = time.Now()
		}
		time.Sleep(shortestPause)
		select {
		case <-time.After(pause - shortestPause):
			pause = min(pause+pause/8, longestPause)
		case <-w.hurry:
			pause = shortestPause
		case <-ctx.Done():
		}
	}
}

// position returns how far what a poll shows has followed the sale's journal.
func (s *Queries) position(ctx context.Context, slug string) (gate.Status, error) {
	ctx, cancel := context.WithTimeout(ctx, timing.GateCall)
	defer cancel()
	at, err := s.gate.Status(ctx, slug)
	if err != nil || at.Phase == gate.Ready {
		return at, err
	}
	closed, err := s.closedSale(ctx, slug, at.Phase, true)
	return gate.Status{Phase: gate.Closed, Position: closed.Head}, err
}

// wakeChanged wakes those whose orders are in the entries between two positions, or all if it cannot tell.
func (s *Queries) wakeChanged(ctx context.Context, slug string, w *watch, from, to gate.Status) {
	hasMovedOn := from.Phase == gate.Ready && to.Phase == gate.Ready && from.Seq < to.Seq
	if !hasMovedOn || w.count() <= fewWaiters {
		w.wakeAll()
		return
	}
	ctx, cancel := context.WithTimeout(ctx, timing.BestEffortCall)
	defer cancel()
	for seq := from.Seq; seq < to.Seq; {
		entries, err := s.ledger.Entries(ctx, slug, seq)
		if err != nil || len(entries) == 0 {
			w.wakeAll()
			return
		}
		entries = entries[:min(int64(len(entries)), to.Seq-seq)] // the gate does not show the later ones yet
		w.wakeThoseIn(entries)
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

func (w *watch) wakeThoseIn(entries []sale.Entry) {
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
