package api

import (
	"context"
	"log/slog"

	"doorbuster/internal/batch"
	"doorbuster/internal/sale"
	"doorbuster/store"
	"doorbuster/store/gate"
	"doorbuster/tasks"
)

// intake turns many requests into one call to the gate and one task.
type intake struct {
	store     *store.Store
	queue     *tasks.Queue
	log       *slog.Logger
	maxQueued int
	batches   *batch.Batcher[sale.Request, store.Reserved]
}

func newIntake(c Config) *intake {
	in := &intake{store: c.Store, queue: c.Queue, log: c.Log, maxQueued: c.MaxQueued}
	in.batches = batch.New(batch.Limits{Size: sale.MaxEntryOrders, Waiting: 64, Timeout: store.GateTimeout}, in.reserve)
	return in
}

func (in *intake) order(ctx context.Context, r sale.Request) sale.Result {
	answer, err := in.batches.One(ctx, r.ID.Sale(), r)
	switch {
	case err != nil:
		return sale.Result{Err: err}
	case answer.Phase != gate.Ready:
		return in.store.Unreserved(ctx, r, answer.Phase)
	}
	return answer.Result
}

func (in *intake) reserve(ctx context.Context, slug string, requests []sale.Request) ([]store.Reserved, error) {
	answers, err := in.store.Reserve(ctx, slug, requests, in.maxQueued)
	if err != nil {
		return nil, err
	}
	var queued []sale.Order
	for i := range answers {
		if answers[i].Order.Status == sale.Queued && !answers[i].Repeat {
			queued = append(queued, answers[i].Order)
		}
	}
	if len(queued) == 0 {
		return answers, nil
	}
	// The units are held, so the answer is 202 whatever becomes of the task.
	if err := in.queue.Enqueue(ctx, slug, queued); err != nil {
		in.log.Warn("orders were not enqueued; the sweeper will record them", "sale", slug, "error", err)
	}
	return answers, nil
}

func (in *intake) close(context.Context) { in.batches.Wait() }
