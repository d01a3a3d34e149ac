package worker

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"doorbuster/internal/batch"
	"doorbuster/internal/periodic"
)

// saleQueues runs one job at a time for each sale. Of those that come meanwhile, the latest runs next.
type saleQueues struct {
	ctx     context.Context
	name    string
	timeout time.Duration
	log     *slog.Logger

	slots   batch.Slots
	running sync.WaitGroup

	mu   sync.Mutex
	next map[string]*SaleWork // a sale is present while its lane runs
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

// take returns the sale's next job, or ends its lane.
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

// asPeriodicJob gives work the timeout and the warning that all work in these queues has.
func (q *saleQueues) asPeriodicJob(do func(context.Context) error) periodic.Job {
	run := func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, q.timeout)
		defer cancel()
		return do(ctx)
	}
	return periodic.Job{Run: run, Warning: q.name + " failed and will run again"}
}
