package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/hibiken/asynq"
	"golang.org/x/sync/errgroup"

	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/tasks"
)

// Recorder handles the task that carries reservations.
type Recorder struct {
	Store *store.Store
	Log   *slog.Logger
}

// ProcessTask records the task's orders. A task that can never succeed is
// archived, and the sweeper finds its orders at the gate.
func (r *Recorder) ProcessTask(ctx context.Context, task *asynq.Task) error {
	if task.Type() != tasks.RecordOrders {
		return fmt.Errorf("unknown task type: %w", asynq.SkipRetry)
	}
	orders, err := tasks.Decode(task.Payload())
	if err != nil {
		return fmt.Errorf("%w: %w", err, asynq.SkipRetry)
	}
	var sales errgroup.Group
	for len(orders) > 0 { // a sale's orders stand together
		slug, n := orders[0].ID.Sale(), 1
		for n < len(orders) && orders[n].ID.Sale() == slug {
			n++
		}
		run := orders[:n]
		sales.Go(func() error { return r.record(ctx, slug, run) })
		orders = orders[n:]
	}
	return sales.Wait()
}

// record goes on until it knows the outcome. A failed COMMIT may still have
// committed, so an order stays queued through such errors and a retry finds out.
// Giving its stock back here could sell the unit twice. The retries happen in
// place, so that an outage holds the pool still and does not churn the whole
// backlog through it.
func (r *Recorder) record(ctx context.Context, slug string, orders []sale.Order) error {
	pauses := backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, MaxInterval: time.Second, Multiplier: 2, RandomizationFactor: 0.2}
	for {
		err := r.Store.Record(ctx, slug, orders)
		if code := sale.CodeOf(err); code == sale.SaleNotFound || code == sale.Internal {
			return fmt.Errorf("%s: %w: %w", slug, err, asynq.SkipRetry)
		}
		if err == nil {
			return nil
		}
		r.Log.Warn("orders stay queued until they can be recorded", "sale", slug, "error", err)
		select {
		case <-time.After(pauses.NextBackOff()):
		case <-ctx.Done():
			return errors.Join(err, ctx.Err())
		}
	}
}
