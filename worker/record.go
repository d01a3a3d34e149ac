package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/hibiken/asynq"
	"golang.org/x/sync/errgroup"

	"doorbuster/internal/codec"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/tasks"
)

// Recorder handles the task that carries reservations.
type Recorder struct {
	Store   *store.Store
	Tidier  *Tidier
	Sweeper *Sweeper
	Log     *slog.Logger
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
		sales.Go(func() error { return r.record(ctx, store.Receipt{Sale: slug, ID: task.Receipt}, orders) })
	}
	return sales.Wait()
}

// record makes one attempt. A failed COMMIT may still have committed, so an order stays queued through such
// errors, and the sweeper goes on with it in the sale's own lane. Giving its stock back here could sell the unit
// twice, and trying again here would fill the pool with the tasks of one sale.
func (r *Recorder) record(ctx context.Context, receipt store.Receipt, orders []sale.Order) error {
	err := r.Store.RecordUnlessStuck(ctx, receipt.Sale, orders)
	code := sale.CodeOf(err)
	switch {
	case err == nil:
		r.Tidier.add(receipt)
		return nil
	case code == sale.SaleNotFound || code == sale.Internal:
		return fmt.Errorf("%s: %w: %w", receipt.Sale, err, asynq.SkipRetry)
	case errors.Is(err, codec.ErrLaterVersion):
		return err
	case receipt.ID == "": // a task of version 1 may be its orders' only copy
		return err
	}
	r.Log.Warn("orders stay queued until they can be recorded", "sale", receipt.Sale, "error", err)
	r.Sweeper.takeOver(receipt.Sale)
	return nil
}
