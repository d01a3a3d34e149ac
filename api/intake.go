package api

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"doorbuster/internal/batch"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/store/gate"
	"doorbuster/tasks"
)

// intake turns many requests into one call to the gate and one task, and looks
// after the orders until they are recorded.
type intake struct {
	store     *store.Store
	queue     *tasks.Queue
	log       *slog.Logger
	sizes     prometheus.Observer
	maxQueued int
	batches   *batch.Batcher[sale.Request, gate.Reserved]

	memory    memory
	refusals  refusals
	stop      context.CancelFunc
	reviewing sync.WaitGroup
}

// spareMemory is how many orders a door may remember beyond one full backlog:
// those of other sales, and those recorded since its last review.
const spareMemory = 100_000

func newIntake(c Config) *intake {
	ctx, stop := context.WithCancel(context.Background())
	in := &intake{
		store: c.Store, queue: c.Queue, log: c.Log, maxQueued: c.MaxQueued, stop: stop,
		sizes:  c.Metrics.BatchSize.WithLabelValues("reserve"),
		memory: memory{store: c.Store, sales: map[string]*accepted{}},
	}
	in.batches = batch.New(batch.Limits{Size: sale.MaxEntryOrders, Waiting: 64, Timeout: store.GateTimeout}, in.reserve)
	in.reviewing.Go(func() { in.review(ctx, 500*time.Millisecond, func() bool { return false }) })
	return in
}

func (in *intake) order(ctx context.Context, r sale.Request) sale.Result {
	answer, err := in.batches.One(ctx, in.store.Gate.Lane(r.ID.Sale()), r)
	switch {
	case err != nil:
		return sale.Result{Err: err}
	case answer.Err == nil && answer.Phase != gate.Ready:
		return in.store.Unreserved(ctx, r, answer.Phase)
	}
	return answer.Result
}

func (in *intake) reserve(ctx context.Context, _ string, requests []sale.Request) ([]gate.Reserved, error) {
	in.sizes.Observe(float64(len(requests)))
	answers, sales := in.store.Gate.Reserve(ctx, requests, in.room())
	var queued []sale.Order
	for slug, indexes := range sales {
		for _, i := range indexes {
			switch a := &answers[i]; {
			case a.Order.Status == sale.Queued: // a replay too: the client may have sent the script twice
				queued = append(queued, a.Order)
			case a.Err != nil && a.Phase == gate.Ready:
				in.refusals.count(slug, sale.CodeOf(a.Err))
			}
		}
	}
	if queued = in.memory.remember(queued); len(queued) > 0 {
		// The units are held, so the answer is 202 whatever becomes of the task.
		if err := in.queue.Enqueue(ctx, queued); err != nil {
			in.log.Warn("orders were not enqueued; the sweeper will record them", "error", err)
		}
	}
	return answers, nil
}

// room returns the bound on a sale's backlog. At 0, the gate still answers
// replays and refusals.
func (in *intake) room() int {
	if in.memory.len() >= in.maxQueued+spareMemory {
		return 0
	}
	return in.maxQueued
}

func (in *intake) review(ctx context.Context, interval time.Duration, done func() bool) {
	for ticks := time.Tick(interval); !done(); {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		if err := errors.Join(in.memory.review(ctx, false), in.refusals.flush(ctx, in.store.Gate)); err != nil && ctx.Err() == nil {
			in.log.Warn("cannot check on accepted orders; they are remembered", "error", err)
		}
	}
}

// close gives the workers a moment to record what this door has accepted, and
// then records the rest itself, unless an operator has paused the queue.
func (in *intake) close(ctx context.Context) {
	in.batches.Wait()
	in.stop()
	in.reviewing.Wait()
	moment, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	empty := func() bool { return in.memory.len() == 0 }
	if in.review(moment, 20*time.Millisecond, empty); empty() {
		return
	}
	briefly, cancel := context.WithTimeout(ctx, 300*time.Millisecond)
	defer cancel()
	if paused, _ := in.queue.Paused(briefly); paused { // if Redis does not say, they are safer recorded
		in.log.Warn("stopping with accepted orders that only Redis has, since the queue is paused", "orders", in.memory.len())
		return
	}
	if err := in.memory.review(ctx, true); err != nil {
		in.log.Warn("stopping with accepted orders that only Redis has", "orders", in.memory.len(), "error", err)
	}
}
