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

// writableFor makes a test write to MySQL, unless the last test write was very recent. It returns how long the test
// writes have been succeeding, with no failure and no long gap between two writes.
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
		// The last successful test write was more than timing.ReceiptWrite ago, which is a door's timeout for writing a
		// receipt. MySQL may have been down long enough for a door's write to fail. So restart the measurement.
		p.since = now
	}
	p.last = now
	return now.Sub(p.since), nil
}
