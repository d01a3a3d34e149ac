package schedule

import (
	"context"
	"sync"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/store/ledger"
)

// probeInterval is how often a draw that is near tries whether MySQL takes writes.
const probeInterval = 200 * time.Millisecond

// writeProbe knows since when MySQL has taken writes. All draws of a process share it.
type writeProbe struct {
	mu          sync.Mutex
	since, last time.Time
}

// writableFor tries a write, unless one has just been tried. It returns for how long there has been no failure or gap.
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
	if now.Sub(p.last) > timing.ReceiptWrite { // after which a door would have given up on its own write
		p.since = now
	}
	p.last = now
	return now.Sub(p.since), nil
}
