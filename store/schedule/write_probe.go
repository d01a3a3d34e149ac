package schedule

import (
	"context"
	"sync"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/store/ledger"
)

// probeInterval is the time between two test writes to MySQL. A worker makes these writes shortly before a draw.
const probeInterval = 200 * time.Millisecond

// writeProbe measures how long MySQL has been accepting writes. All draws in a process share one writeProbe.
type writeProbe struct {
	mu          sync.Mutex
	since, last time.Time
}

// writableFor returns how long test writes to MySQL have been succeeding without a failure or a long gap. It makes a
// new test write, unless the last test write was very recent.
func (p *writeProbe) writableFor(ctx context.Context, l *ledger.Ledger) (time.Duration, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.last) < probeInterval/2 {
		return p.last.Sub(p.since), nil
	}
	if err := l.ProbeWrite(ctx); err != nil {
		p.last = time.Time{}
		return 0, err
	}
	now := time.Now()
	if now.Sub(p.last) > timing.ReceiptWrite {
		// The gap since the previous successful test write is longer than a door's timeout for writing a receipt. MySQL
		// may have been down during the gap, long enough to make a door's write fail. So restart the measurement.
		p.since = now
	}
	p.last = now
	return now.Sub(p.since), nil
}
