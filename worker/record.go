package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/hibiken/asynq"

	"doorbuster/internal/codec"
	"doorbuster/internal/timing"
	"doorbuster/store"
	"doorbuster/store/ledger"
	"doorbuster/store/reservation"
	"doorbuster/tasks"
)

// Recorder is the asynq task handler. Each task refers to some receipts. The Recorder writes the orders from those
// receipts to the ledger.
type Recorder struct {
	Store *store.Store
	Queue *tasks.Queue
	Log   *slog.Logger

	mu sync.Mutex
	// lingerUntil is the time at which the most recent call of [Recorder.linger] stops sleeping.
	lingerUntil time.Time
}

// ProcessTask records the orders in the task's receipts. A receipt is deleted once its orders are recorded. So the task
// succeeds when all of the receipts are gone, even if another worker recorded the orders. If a receipt remains,
// ProcessTask returns the error that prevented the recording. That error appears in asynq's web UI. A task that cannot
// be decoded is archived.
//
// An error here never marks an order as failed, because a COMMIT may succeed and still return an error. Marking a
// committed order as failed would return the order's units to the stock, and the units could be sold twice. The order
// stays queued instead, and the task's retry checks whether the order was recorded.
func (r *Recorder) ProcessTask(ctx context.Context, t *asynq.Task) error {
	if t.Type() != tasks.RecordOrders {
		return fmt.Errorf("unknown task type: %w", asynq.SkipRetry)
	}
	id, _ := asynq.GetTaskID(ctx)
	if codec.IsLegacyTask(t.Payload()) {
		return r.convertOldTask(ctx, id, t.Payload())
	}
	task, err := codec.ReadTask(t.Payload())
	switch {
	case errors.Is(err, codec.ErrLaterVersion):
		r.Log.Warn("a task was written by a later release; leaving it in the queue for an upgraded worker")
		return err
	case err != nil:
		err = codec.Unreadable("task "+id, err)
		r.Log.Error("archiving a task that cannot be decoded", "error", err)
		return fmt.Errorf("%w: %w", err, asynq.SkipRetry)
	}

	names := make([]ledger.ReceiptName, len(task.Receipts))
	for i, part := range task.Receipts {
		names[i] = ledger.ReceiptName{Sale: part.Slug, ID: part.ID}
	}
	r.linger(task)
	if err = r.Store.Commands.RecordReceipts(ctx, names); err != nil {
		r.Log.Warn("cannot record orders; they stay queued and will be retried", "error", err)
	}
	return err
}

// The linger method delays a task, so that one transaction can record the orders of this task and of later tasks.
// Without the delay, each worker would immediately commit a small transaction. More workers would then mean more
// transactions for the same orders.
//
// A task with more orders is delayed longer, because a large task suggests that more tasks will follow. A task with one
// order is not delayed, unless this worker is already delaying a larger task.
func (r *Recorder) linger(task codec.Task) {
	const perOrder, maxForOrders, perSale = 500 * time.Microsecond, 30 * time.Millisecond, 3 * time.Millisecond
	orders, sales := 0, map[string]bool{}
	for _, part := range task.Receipts {
		sales[part.Slug] = true
		orders += part.Orders()
	}
	wait := min(time.Duration(orders-1)*perOrder, maxForOrders) + time.Duration(len(sales)-1)*perSale
	r.mu.Lock()
	wait = max(min(wait, timing.Linger), time.Until(r.lingerUntil))
	r.lingerUntil = time.Now().Add(wait)
	r.mu.Unlock()
	time.Sleep(wait)
}

// retryDelay returns the delay before a failed task is retried. The delay grows exponentially from one second to five
// minutes, plus jitter. A long delay does not block the task's orders, because [Recovery] also tries to record those
// orders every second.
func retryDelay(retried int, _ error, _ *asynq.Task) time.Duration {
	delay := min(time.Second<<min(retried, 10), 5*time.Minute)
	return delay + rand.N(delay/4)
}

// convertOldTask converts a task of format version 1 or 2 into receipts and a new task. An old task contains the orders
// themselves, including buyers' personal data. That data must not stay in asynq's archive. So if an old task cannot be
// decoded, the task is deleted instead of archived.
func (r *Recorder) convertOldTask(ctx context.Context, id string, payload []byte) error {
	orders, err := codec.ReadReceipt(payload)
	if err != nil {
		r.Log.Error("deleting a task of an earlier release, because it cannot be decoded",
			"error", codec.Unreadable("task "+id, err))
		// The periodic recovery job (see [Recovery]) will find the task's orders in the gate, and record them.
		return nil
	}
	receipts, task := reservation.NewReceipts(orders)
	if err := r.Store.Reservations.WriteReceipts(ctx, receipts); err != nil {
		return err
	}
	return r.Queue.Enqueue(ctx, task)
}
