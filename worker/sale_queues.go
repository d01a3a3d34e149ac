package worker

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"doorbuster/internal/batch"
	"doorbuster/internal/periodic"
)

// The saleQueues type runs functions in the background. For each sale, one function runs at a time, and at most one
// function waits. A newly added function replaces the sale's waiting function.
type saleQueues struct {
	ctx     context.Context
	name    string
	timeout time.Duration
	log     *slog.Logger

	slots   batch.Slots
	running sync.WaitGroup

	mu sync.Mutex
	// next maps a sale's slug to the work that will run next, or to nil if there is none. The slug stays in the map
	// while the sale's goroutine is running.
	next map[string]*SaleWork
}

func newSaleQueues(ctx context.Context, name string, timeout time.Duration, log *slog.Logger) *saleQueues {
	slots := make(batch.Slots, 4)
	return &saleQueues{ctx: ctx, name: name, timeout: timeout, log: log, slots: slots, next: map[string]*SaleWork{}}
}

func (q *saleQueues) start(work SaleWork) {
	q.mu.Lock()
	defer q.mu.Unlock()
	_, active := q.next[work.Sale]
	q.next[work.Sale] = &work
	if !active {
		q.running.Go(func() { q.drain(work.Sale) })
	}
}

func (q *saleQueues) drain(slug string) {
	for work := q.take(slug); work != nil; work = q.take(slug) {
		giveBack := q.slots.Take()
		q.asPeriodicJob(func(ctx context.Context) error {
			again, err := work.runTurn(ctx)
			if again {
				q.start(*work)
			}
			return err
		}).RunOnce(q.ctx, q.log)
		giveBack()
	}
}

// take removes and returns the sale's next piece of work. If there is none, take deletes the sale from the map and
// returns nil. The sale's goroutine must then end.
func (q *saleQueues) take(slug string) *SaleWork {
	q.mu.Lock()
	defer q.mu.Unlock()
	work := q.next[slug]
	q.next[slug] = nil
	if work == nil {
		delete(q.next, slug)
	}
	return work
}

// asPeriodicJob wraps a function in a [periodic.Job]. The job runs the function with q's timeout, and logs a warning if
// the function fails.
func (q *saleQueues) asPeriodicJob(do func(context.Context) error) periodic.Job {
	run := func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, q.timeout)
		defer cancel()
		return do(ctx)
	}
	return periodic.Job{Run: run, Warning: q.name + " failed and will run again"}
}
