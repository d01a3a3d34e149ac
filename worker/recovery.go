package worker

import (
	"context"
	"errors"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/store/ledger"
)

// Recovery records the orders that no task records: receipts whose task has not come or has failed, and reservations
// whose door died before it wrote their receipt. It records nothing while an operator has paused the queue.
type Recovery struct {
	*Recorder
	// ReceiptAge and ReservationAge are how long a receipt waits for its task, and a reservation for its receipt.
	ReceiptAge, ReservationAge time.Duration

	oldTasksConverted bool // the queue has no tasks of an earlier release
}

// Sweeper returns the recovery loop.
func (r *Recovery) Sweeper() Sweeper {
	return Sweeper{Name: "recovery", Interval: time.Second, Timeout: time.Minute, Find: r.find}
}

func (r *Recovery) find(ctx context.Context) ([]SaleWork, error) {
	// Receipts need only MySQL, and in a cluster the other nodes go on without the queue's node.
	timeoutCtx, cancel := context.WithTimeout(ctx, timing.BestEffortCall)
	defer cancel()
	paused, queueErr := r.Queue.Paused(timeoutCtx)
	receiptAge := time.Duration(0) // while the queue is away, no task will come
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

// record works for one turn, after which the loop looks again for what is left and whether the queue is paused.
func (r *Recovery) record(ctx context.Context, receipts []ledger.ReceiptName) error {
	sliceCtx, cancel := context.WithTimeout(ctx, timing.TimeSlice)
	defer cancel()
	if err := r.Store.Commands.RecordReceipts(sliceCtx, receipts); sliceCtx.Err() == nil {
		return err
	}
	return nil
}

func (r *Recovery) maintainQueue(ctx context.Context) error {
	if err := r.Queue.Announce(ctx); err != nil || r.oldTasksConverted {
		return err
	}
	err := r.Queue.TakeOld(func(id string, payload []byte) error { return r.convertOldTask(ctx, id, payload) })
	r.oldTasksConverted = err == nil
	return err
}
