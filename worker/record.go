package worker

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/hibiken/asynq"

	"doorbuster/internal/sale"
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
//
// A failed COMMIT may still have committed, so an order stays queued through
// every other error and a retry finds out. Giving its stock back here could sell
// the unit twice. The retries happen in place, so that an outage holds the pool
// still and does not churn the whole backlog through it.
func (r *Recorder) ProcessTask(ctx context.Context, task *asynq.Task) error {
	if task.Type() != tasks.RecordOrders {
		return fmt.Errorf("unknown task type: %w", asynq.SkipRetry)
	}
	slug, orders, err := tasks.Decode(task.Payload())
	if err != nil {
		return fmt.Errorf("%w: %w", err, asynq.SkipRetry)
	}
	pauses := &backoff.ExponentialBackOff{
		InitialInterval: 50 * time.Millisecond, MaxInterval: time.Second, Multiplier: 2, RandomizationFactor: 0.2,
	}
	_, err = backoff.Retry(ctx, func() (struct{}, error) {
		err := r.Store.Record(ctx, slug, orders)
		if code := sale.CodeOf(err); code == sale.SaleNotFound || code == sale.Internal {
			err = backoff.Permanent(fmt.Errorf("%s: %w: %w", slug, err, asynq.SkipRetry))
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pauses), backoff.WithNotify(func(err error, _ time.Duration) {
		r.Log.Warn("orders stay queued until they can be recorded", "sale", slug, "error", err)
	}))
	return err
}
