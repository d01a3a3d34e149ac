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

// Loop returns the sweeper's loop.
func (s *ReceiptSweeper) Loop() Loop {
	return Loop{Name: "receipts", Interval: timing.LeftOver, Timeout: time.Minute, Find: s.find}
}

// find finds nothing while an operator has paused the queue.
func (s *ReceiptSweeper) find(ctx context.Context) ([]Job, error) {
	slugs, err := s.Store.SalesWithOldReceipts(ctx)
	if len(slugs) == 0 || askQueue(ctx, s.Queue) == queuePaused {
		return nil, err
	}
	return jobsFor(slugs, s.Store.RecordLeftOverReceipts), nil
}
