package worker

import (
	"context"
	"errors"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/store/ledger"
)

// Recovery is the fallback for the task queue. It records two kinds of accepted orders. The first kind has a receipt,
// but the receipt's task is lost, late or failing. The second kind exists only in the gate, because the door crashed
// before writing a receipt. While an operator has paused the queue, Recovery records nothing.
type Recovery struct {
	*Recorder
	// ReceiptAge is how old a receipt must be before Recovery records the receipt's orders.
	ReceiptAge time.Duration
	// ReservationAge is how long an order must be queued in the gate before Recovery records that order.
	ReservationAge time.Duration

	oldTasksConverted bool // true once the queue contains no tasks of an earlier release
}

// Sweeper returns the periodic recovery job.
func (r *Recovery) Sweeper() Sweeper {
	return Sweeper{Name: "recovery", Interval: time.Second, Timeout: time.Minute, Find: r.find}
}

func (r *Recovery) find(ctx context.Context) ([]SaleWork, error) {
	// Continue even if the task queue is unreachable. Recording receipts needs only MySQL. Also, in a Redis cluster the
	// task queue is on a single node, so the gates on the other nodes may still work.
	timeoutCtx, cancel := context.WithTimeout(ctx, timing.BestEffortCall)
	defer cancel()
	paused, queueErr := r.Queue.Paused(timeoutCtx)
	// Normally, Recovery skips new receipts, because tasks from the queue will record them. If the queue is
	// unreachable, no tasks will arrive, so Recovery records the new receipts too.
	receiptAge := time.Duration(0)
	if queueErr == nil {
		receiptAge = r.ReceiptAge
		queueErr = r.maintainQueue(ctx)
	}
	if paused {
		return nil, queueErr
	}
	slugs, err := r.Store.Commands.SalesWithOldReservations(ctx, r.ReservationAge)
	if err != nil {
		return nil, err
	}
	work := forEachSale(slugs, func(ctx context.Context, slug string) error {
		return r.Store.Commands.RecoverReservations(ctx, slug, r.ReservationAge)
	})
	receipts, err := r.Store.Commands.OverdueReceipts(ctx, receiptAge)
	if len(receipts) > 0 {
		work = append(work, SaleWork{Run: func(ctx context.Context) error { return r.record(ctx, receipts) }})
	}
	return work, errors.Join(err, queueErr)
}

// The method "record" records the orders in the given receipts. When an operator pauses the task queue, recording must
// stop soon. But the recovery job checks for a pause only at the start of each run. So this method stops after
// [timing.TimeSlice], and leaves the remaining receipts to a later run.
func (r *Recovery) record(ctx context.Context, receipts []ledger.ReceiptName) error {
	sliceCtx, cancel := context.WithTimeout(ctx, timing.TimeSlice)
	defer cancel()
	if err := r.Store.Commands.RecordReceipts(sliceCtx, receipts); sliceCtx.Err() == nil {
		return err
	}
	return nil
}

// maintainQueue registers the queue with asynq's web UI, and converts any tasks of earlier releases.
func (r *Recovery) maintainQueue(ctx context.Context) error {
	if err := r.Queue.Register(ctx); err != nil || r.oldTasksConverted {
		return err
	}
	err := r.Queue.ConvertOldTasks(func(id string, payload []byte) error { return r.convertOldTask(ctx, id, payload) })
	r.oldTasksConverted = err == nil
	return err
}
