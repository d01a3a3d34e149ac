package schedule

import (
	"context"
	"sync"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/store/ledger"
)

// writeInterval is how often a draw that is near tries whether MySQL takes writes.
const writeInterval = 200 * time.Millisecond

// writeWatch knows since when MySQL has taken writes. All draws of a process share it.
type writeWatch struct {
	mu          sync.Mutex
	since, last time.Time
}

// writableFor tries a write, unless one has just been tried. It returns for how long there has been no failure or gap.
func (w *writeWatch) writableFor(ctx context.Context, l *ledger.Ledger) (time.Duration, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Since(w.last) < writeInterval/2 {
		return w.last.Sub(w.since), nil
	}
	if err := l.ProbeWrite(ctx); err != nil {
		w.last = time.Time{}
		return 0, err
	}
	now := time.Now()
	if now.Sub(w.last) > timing.ReceiptWrite { // after which a door would have given up on its own write
		w.since = now
	}
	w.last = now
	return now.Sub(w.since), nil
}
