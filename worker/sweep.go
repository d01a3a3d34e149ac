package worker

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/store/gate"
	"doorbuster/tasks"
)

// SweepAge is how long a reservation waits for its task before it is swept.
const SweepAge = 5 * time.Second

// Sweeper records reservations whose task is overdue: its door died before
// enqueueing it, its worker died holding it, or someone deleted it.
type Sweeper struct {
	Store *store.Store
	Queue *tasks.Queue
	Age   time.Duration

	// stuck has, for each sale, how many reservations to pass over: they are
	// recorded, and still pending at a gate that cannot be written to.
	stuck sync.Map
}

// RunOnce makes one pass, unless an operator has paused the queue.
func (s *Sweeper) RunOnce(ctx context.Context) error {
	if paused, err := s.Queue.Paused(ctx); paused || err != nil {
		return err
	}
	slugs, err := s.Store.Gate.Registered(ctx)
	if err != nil {
		return err
	}
	return errors.Join(s.Queue.Announce(ctx), forEach(slugs, func(slug string) error { return s.sweep(ctx, slug) }))
}

// sweep gives a sale only so long, so that one which is stuck holds up no other.
func (s *Sweeper) sweep(ctx context.Context, slug string) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	stuck, _ := s.stuck.LoadAndDelete(slug)
	skip, _ := stuck.(int)
	for start := time.Now(); time.Since(start) < time.Second; {
		overdue, err := s.Store.Gate.Overdue(ctx, slug, s.Age, skip)
		if err != nil {
			return err
		}
		results, err := s.Store.Commit(ctx, slug, sale.Records(overdue)...)
		if err != nil || len(overdue) < gate.MaxBatch {
			return err
		}
		if !slices.ContainsFunc(results, func(r sale.Result) bool { return !r.Repeat && r.Err == nil }) {
			skip += gate.MaxBatch
			break
		}
	}
	s.stuck.Store(slug, skip)
	return nil
}
