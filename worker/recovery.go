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

	upgraded bool // the queue has no tasks of an earlier release
}

// Loop returns the recovery loop.
func (r *Recovery) Loop() Loop {
	return Loop{Name: "recovery", Interval: time.Second, Timeout: time.Minute, Find: r.find}
}

func (r *Recovery) find(ctx context.Context) ([]Job, error) {
	// Receipts need only MySQL, and in a cluster the other nodes go on without the queue's node.
	briefly, cancel := context.WithTimeout(ctx, timing.BestEffortCall)
	defer cancel()
	paused, queueErr := r.Queue.Paused(briefly)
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
	jobs := jobsFor(slugs, func(ctx context.Context, slug string) error {
		return r.Store.Commands.RecoverReservations(ctx, slug, r.ReservationAge)
	})
	receipts, err := r.Store.Commands.OverdueReceipts(ctx, receiptAge)
	if len(receipts) > 0 {
		jobs = append(jobs, Job{Run: func(ctx context.Context) error { return r.record(ctx, receipts) }})
	}
	return jobs, errors.Join(err, queueErr)
}

// record works for one turn, after which the loop looks again for what is left and whether the queue is paused.
func (r *Recovery) record(ctx context.Context, receipts []ledger.ReceiptName) error {
	turn, cancel := context.WithTimeout(ctx, timing.TimeSlice)
	defer cancel()
	if err := r.Store.Commands.RecordReceipts(turn, receipts); turn.Err() == nil {
		return err
	}
	return nil
}

func (r *Recovery) maintainQueue(ctx context.Context) error {
	if err := r.Queue.Announce(ctx); err != nil || r.upgraded {
		return err
	}
	err := r.Queue.TakeOld(func(id string, payload []byte) error { return r.convert(ctx, id, payload) })
	r.upgraded = err == nil
	return err
}
