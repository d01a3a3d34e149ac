package worker

import (
	"context"
	"errors"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/store/ledger"
)

// Recovery records the accepted orders that the task queue has missed. It finds receipts whose task is lost, late or
// failing. It also finds orders that exist only in the gate, because the door crashed before writing their receipt.
// While an operator has the queue paused, Recovery records nothing.
type Recovery struct {
	*Recorder
	// ReceiptAge is how old a receipt must be before Recovery records it.
	ReceiptAge time.Duration
	// ReservationAge is how old a reservation at the gate must be before Recovery records it.
	ReservationAge time.Duration

	oldTasksConverted bool // true once the queue contains no tasks of an earlier release
}

// Sweeper returns the periodic recovery job.
func (r *Recovery) Sweeper() Sweeper {
	return Sweeper{Name: "recovery", Interval: time.Second, Timeout: time.Minute, Find: r.find}
}

func (r *Recovery) find(ctx context.Context) ([]SaleWork, error) {
	// Continue even if the queue is unreachable. Recording receipts needs only MySQL, and in a Redis cluster the gates
	// on other nodes still work.
	timeoutCtx, cancel := context.WithTimeout(ctx, timing.BestEffortCall)
	defer cancel()
	paused, queueErr := r.Queue.Paused(timeoutCtx)
	// Normally, Recovery leaves new receipts to their tasks. If the queue is unreachable, no tasks will arrive, so
	// Recovery records the new receipts too.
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

// record records the receipts for at most one [timing.TimeSlice]. The next run finds the remaining receipts, and checks
// again whether the queue is paused.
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
