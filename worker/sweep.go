package worker

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/tasks"
)

// Sweeper records the gates' reservations whose task is overdue: their door died before enqueueing it, their
// worker died holding it, or someone deleted it.
type Sweeper struct {
	Store *store.Store
	Queue *tasks.Queue
	Age   time.Duration // for which a reservation waits for its task

	// stuck has, for each sale, how many reservations to pass over: they are
	// recorded, and still pending at a gate that cannot be written to.
	stuck sync.Map
}

// Loop returns the sweeper's schedule.
func (s *Sweeper) Loop() Loop {
	return Loop{Name: "sweep", Interval: time.Second, Timeout: time.Minute, RunOnce: s.RunOnce}
}

// RunOnce makes one pass, unless an operator has paused the queue.
func (s *Sweeper) RunOnce(ctx context.Context) error {
	paused, err := s.Queue.Paused(ctx)
	if paused || err != nil {
		return err
	}
	slugs, err := s.Store.Gates(ctx)
	if err != nil {
		return err
	}
	announcing := s.Queue.Announce(ctx)
	sweeping := forEach(slugs, func(slug string) error { return s.sweep(ctx, slug) })
	return errors.Join(announcing, sweeping)
}

// sweep gives a sale only so long, so that one which is stuck holds up no other.
func (s *Sweeper) sweep(ctx context.Context, slug string) error {
	ctx, cancel := context.WithTimeout(ctx, 3*timing.Turn)
	defer cancel()
	stuck, _ := s.stuck.LoadAndDelete(slug)
	skip, _ := stuck.(int)
	for start := time.Now(); time.Since(start) < timing.Turn; {
		overdue, err := s.Store.OverdueReservations(ctx, slug, s.Age, skip)
		if err != nil {
			return err
		}
		results, err := s.Store.Commit(ctx, slug, sale.Records(overdue)...)
		if err != nil || len(overdue) < store.MaxCommands {
			return err
		}
		if !slices.ContainsFunc(results, isNews) {
			skip += len(overdue)
			break
		}
	}
	s.stuck.Store(slug, skip)
	return nil
}

func isNews(r sale.Result) bool { return !r.Repeat && r.Err == nil }
