package worker

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"doorbuster/internal/batch"
	"doorbuster/internal/periodic"
)

// saleQueues runs work in the background, one piece at a time for each sale. If more work arrives for a sale while its
// work is running, only the newest piece is kept and runs next.
type saleQueues struct {
	ctx     context.Context
	name    string
	timeout time.Duration
	log     *slog.Logger

	slots   batch.Slots
	running sync.WaitGroup

	mu sync.Mutex
	// next maps a slug to the sale's waiting work, or to nil. A slug is in the map as long as the sale's goroutine
	// runs.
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
		q.asPeriodicJob(work.Run).RunOnce(q.ctx, q.log)
		giveBack()
	}
}

// take removes and returns the sale's waiting work. If no work is waiting, the method deletes the sale from the map and
// returns nil, and the sale's goroutine must end.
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

// asPeriodicJob wraps a function in a [periodic.Job] that applies the queues' timeout and logs a warning on failure.
func (q *saleQueues) asPeriodicJob(do func(context.Context) error) periodic.Job {
	run := func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, q.timeout)
		defer cancel()
		return do(ctx)
	}
	return periodic.Job{Run: run, Warning: q.name + " failed and will run again"}
}
