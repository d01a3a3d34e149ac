package worker

import (
	"context"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/store"
	"doorbuster/tasks"
)

// ReceiptSweeper records the receipts that are left over. Most are of orders that are recorded already; the
// others are of orders that Redis has forgotten.
type ReceiptSweeper struct {
	Store *store.Store
	Queue *tasks.Queue
}

// Loop returns the sweeper's schedule.
func (s *ReceiptSweeper) Loop() Loop {
	return Loop{Name: "receipts", Interval: timing.LeftOver, Timeout: time.Minute, RunOnce: s.RunOnce}
}

// RunOnce makes one pass, unless an operator has paused the queue.
func (s *ReceiptSweeper) RunOnce(ctx context.Context) error {
	slugs, err := s.Store.SalesWithOldReceipts(ctx)
	if err != nil || len(slugs) == 0 {
		return err
	}
	// If Redis is away, no task will come, so the receipts are all the more due.
	if paused, _ := s.Queue.Paused(ctx); paused {
		return nil
	}
	return forEach(slugs, func(slug string) error { return s.Store.RecordLeftOverReceipts(ctx, slug) })
}
