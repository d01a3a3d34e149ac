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

	"doorbuster/internal/codec"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/tasks"
)

// Recorder handles the task that carries reservations.
type Recorder struct {
	Store  *store.Store
	Tidier *Tidier
	Log    *slog.Logger
}

// ProcessTask records the task's orders. A task that can never succeed is archived, and the sweepers find its
// orders. One of a later version goes back to the queue, for a later worker.
func (r *Recorder) ProcessTask(ctx context.Context, t *asynq.Task) error {
	task, err := codec.ReadTask(t.Payload())
	switch {
	case errors.Is(err, codec.ErrLaterVersion):
		r.Log.Warn("leaving a task for a later release's worker")
		return err
	case err != nil:
		id, _ := asynq.GetTaskID(ctx)
		err = codec.Unreadable("task "+id, err)
		r.Log.Error("archiving a task", "error", err)
		return fmt.Errorf("%w: %w", err, asynq.SkipRetry)
	case t.Type() != tasks.RecordOrders:
		return fmt.Errorf("unknown task type: %w", asynq.SkipRetry)
	}
	var sales errgroup.Group
	for slug, orders := range sale.BySale(task.Orders) {
		sales.Go(func() error {
			if err := r.record(ctx, slug, orders); err != nil {
				return err
			}
			r.Tidier.add(store.Receipt{Sale: slug, ID: task.Receipt})
			return nil
		})
	}
	return sales.Wait()
}

// record goes on until it knows the outcome. A failed COMMIT may still have committed, so an order stays
// queued through such errors and a retry finds out. Giving its stock back here could sell the unit twice. The
// retries happen in place, so that an outage holds the pool still and does not churn the whole backlog through it.
func (r *Recorder) record(ctx context.Context, slug string, orders []sale.Order) error {
	attempt := func() (struct{}, error) {
		err := r.Store.Record(ctx, slug, orders)
		code := sale.CodeOf(err)
		switch {
		case code == sale.SaleNotFound || code == sale.Internal:
			err = backoff.Permanent(fmt.Errorf("%s: %w: %w", slug, err, asynq.SkipRetry))
		case errors.Is(err, codec.ErrLaterVersion):
			err = backoff.Permanent(err)
		case err != nil:
			r.Log.Warn("orders stay queued until they can be recorded", "sale", slug, "error", err)
		}
		return struct{}{}, err
	}
	pauses := &backoff.ExponentialBackOff{
		InitialInterval:     50 * time.Millisecond,
		MaxInterval:         time.Second,
		Multiplier:          2,
		RandomizationFactor: 0.2,
	}
	_, err := backoff.Retry(ctx, attempt, backoff.WithBackOff(pauses))
	return err
}
