package worker

import (
	"context"
	"slices"
	"sync"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/tasks"
)

// Sweeper records the gates' reservations that no task will: their door died before enqueueing it, their worker
// died holding it or found the sale stuck, the queue is away, or someone deleted it.
type Sweeper struct {
	Store *store.Store
	Queue *tasks.Queue
	Age   time.Duration // for which a reservation waits for its task

	// takenOver has the sales whose reservations need not wait, since a task has given up on some.
	takenOver sync.Map
	// passOver has, for each sale, how many reservations to skip: they are
	// recorded, and still pending at a gate that cannot be written to.
	passOver sync.Map
}

// Loop returns the sweeper's loop.
func (s *Sweeper) Loop() Loop {
	return Loop{Name: "sweep", Interval: time.Second, Timeout: time.Minute, Find: s.find}
}

func (s *Sweeper) takeOver(slug string) { s.takenOver.Store(slug, true) }

// find finds nothing while an operator has paused the queue.
func (s *Sweeper) find(ctx context.Context) ([]Job, error) {
	queue := askQueue(ctx, s.Queue)
	if queue == queuePaused {
		return nil, nil
	}
	live, err := s.Store.LiveSales(ctx)
	if err != nil {
		return nil, err
	}
	slugs := make([]string, len(live))
	for i, current := range live {
		slugs[i] = current.Slug
	}
	if queue == queueAway {
		return jobsFor(slugs, s.sweepAll), nil
	}
	return jobsFor(slugs, s.sweepOverdue), s.Queue.Announce(ctx)
}

func (s *Sweeper) sweepOverdue(ctx context.Context, slug string) error {
	if _, takenOver := s.takenOver.LoadAndDelete(slug); takenOver {
		return s.sweepAll(ctx, slug)
	}
	_, err := s.sweep(ctx, slug, s.Age)
	return err
}

func (s *Sweeper) sweepAll(ctx context.Context, slug string) error {
	finished, err := s.sweep(ctx, slug, 0)
	if !finished {
		s.takeOver(slug)
	}
	return err
}

// sweep works for one turn, after which the loop looks again whether the queue is paused.
func (s *Sweeper) sweep(ctx context.Context, slug string, age time.Duration) (finished bool, err error) {
	skipped, _ := s.passOver.LoadAndDelete(slug)
	skip, _ := skipped.(int)
	for start := time.Now(); time.Since(start) < timing.Turn; {
		overdue, err := s.Store.OverdueReservations(ctx, slug, age, skip)
		if err != nil {
			return false, err
		}
		results, err := s.Store.CommitEach(ctx, slug, sale.Records(overdue))
		if err != nil {
			return false, err
		}
		if len(overdue) < store.MaxCommands {
			return true, nil
		}
		if !slices.ContainsFunc(results, isNews) {
			skip += len(overdue)
			break
		}
	}
	s.passOver.Store(slug, skip)
	return false, nil
}

func isNews(r sale.Result) bool { return !r.Repeat && r.Err == nil }

type queueState int

const (
	queueRunning queueState = iota
	queuePaused
	queueAway // so no task will come, and nothing need wait for one
)

// askQueue does not wait long: in a cluster, the sales on the other nodes go on without the queue's.
func askQueue(ctx context.Context, queue *tasks.Queue) queueState {
	ctx, cancel := context.WithTimeout(ctx, 700*time.Millisecond)
	defer cancel()
	paused, err := queue.Paused(ctx)
	switch {
	case err != nil:
		return queueAway
	case paused:
		return queuePaused
	}
	return queueRunning
}
