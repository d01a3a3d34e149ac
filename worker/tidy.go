package worker

import (
	"context"
	"sync"

	"doorbuster/internal/timing"
	"doorbuster/store"
)

// maxUntidy bounds the receipts that wait to be deleted. Any more are left to the [ReceiptSweeper], and so
// are those of a pass that fails.
const maxUntidy = 100_000

// Tidier deletes the receipts of what this worker has recorded, many at once.
type Tidier struct {
	Store *store.Store

	mu       sync.Mutex
	recorded []store.Receipt
}

// Loop returns the tidier's loop, whose one job is for all sales.
func (t *Tidier) Loop() Loop {
	find := func(context.Context) ([]Job, error) { return []Job{{Run: t.tidy}}, nil }
	return Loop{Name: "tidy", Interval: timing.Tidy, Timeout: timing.Commit, Find: find}
}

func (t *Tidier) add(r store.Receipt) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.recorded) < maxUntidy {
		t.recorded = append(t.recorded, r)
	}
}

func (t *Tidier) tidy(ctx context.Context) error {
	t.mu.Lock()
	recorded := t.recorded
	t.recorded = nil
	t.mu.Unlock()
	return t.Store.DeleteReceipts(ctx, recorded)
}
