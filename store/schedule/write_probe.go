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

// writableFor returns how long MySQL has been accepting writes. To find out, it makes a test write, unless the last
// test write was very recent. The measurement restarts after a failed write, or after a long gap between two writes.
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
		// The last successful test write is older than timing.ReceiptWrite, which is a door's timeout for writing a
		// receipt. During this gap, MySQL may have been down, and a door's write may have timed out. So the period in
		// which MySQL is known to accept writes starts again now.
		p.since = now
	}
	p.last = now
	return now.Sub(p.since), nil
}
