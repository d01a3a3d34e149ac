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

// Recorder handles the tasks that name receipts.
type Recorder struct {
	Store *store.Store
	Queue *tasks.Queue
	Log   *slog.Logger

	mu          sync.Mutex
	lingerUntil time.Time // until when the last of this worker's tasks waits
}

// ProcessTask succeeds when the task's receipts are gone, whichever worker has recorded them. Otherwise it returns the
// real error, which asynq's web UI shows. A task that cannot be read is archived.
//
// A failed COMMIT may still have committed, so an order stays queued through every error, and the retry finds out.
// Giving its stock back here could sell the unit twice.
func (r *Recorder) ProcessTask(ctx context.Context, t *asynq.Task) error {
	if t.Type() != tasks.RecordOrders {
		return fmt.Errorf("unknown task type: %w", asynq.SkipRetry)
	}
	id, _ := asynq.GetTaskID(ctx)
	if codec.CarriesOrders(t.Payload()) {
		return r.convertOldTask(ctx, id, t.Payload())
	}
	task, err := codec.ReadTask(t.Payload())
	switch {
	case errors.Is(err, codec.ErrLaterVersion):
		r.Log.Warn("leaving a task for a later release's worker")
		return err
	case err != nil:
		err = codec.Unreadable("task "+id, err)
		r.Log.Error("archiving a task", "error", err)
		return fmt.Errorf("%w: %w", err, asynq.SkipRetry)
	}

	names := make([]ledger.ReceiptName, len(task.Sales))
	for i, part := range task.Sales {
		names[i] = ledger.ReceiptName{Sale: part.Slug, ID: task.Receipt}
	}
	r.linger(task)
	if err = r.Store.Commands.RecordReceipts(ctx, names); err != nil {
		r.Log.Warn("orders stay queued until they can be recorded", "error", err)
	}
	return err
}

// linger makes a task wait before it is recorded. A large task shows that a crowd is ordering, and so that
// more receipts are about to come. One transaction then takes them all, and their own tasks find them gone. That is why
// more workers do not make the transactions smaller. A lone order does not wait, unless it comes among larger tasks.
func (r *Recorder) linger(task codec.Task) {
	const perOrder, maxForOrders, perSale = 500 * time.Microsecond, 30 * time.Millisecond, 3 * time.Millisecond
	orders := 0
	for _, part := range task.Sales {
		orders += part.Orders()
	}
	wait := min(time.Duration(orders-1)*perOrder, maxForOrders) + time.Duration(len(task.Sales)-1)*perSale
	r.mu.Lock()
	wait = max(min(wait, timing.Linger), time.Until(r.lingerUntil))
	r.lingerUntil = time.Now().Add(wait)
	r.mu.Unlock()
	time.Sleep(wait)
}

// retryDelay doubles from a second up to five minutes. A long delay holds up no order, since the recovery loop tries
// the task's receipts every second.
func retryDelay(retried int, _ error, _ *asynq.Task) time.Duration {
	delay := min(time.Second<<min(retried, 10), 5*time.Minute)
	return delay + rand.N(delay/4)
}

// convertOldTask turns a task of format version 1 or 2, which carries its orders, into receipts and a task that names them.
// Such a task holds buyers' data, so it is never archived.
func (r *Recorder) convertOldTask(ctx context.Context, id string, payload []byte) error {
	orders, err := codec.ReadReceipt(payload)
	if err != nil {
		r.Log.Error("deleting a task of an earlier release", "error", codec.Unreadable("task "+id, err))
		return nil // the recovery loop finds its orders at the gate
	}
	receipts, task := reservation.NewReceipts(orders)
	if err := r.Store.Reservations.WriteReceipts(ctx, receipts); err != nil {
		return err
	}
	return r.Queue.Enqueue(ctx, task)
}
