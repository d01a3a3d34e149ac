package worker

import (
	"context"
	"time"

	"doorbuster/store"
)

// GateSync keeps the gates up to date. For each sale that is not closed, GateSync applies new journal entries to the
// gate, rebuilds the gate if necessary, and frees expired escrows. GateSync also cleans up the gates of closed and
// deleted sales.
//
// The [Scheduler] cannot do this work. The Scheduler looks for work only in MySQL, so it cannot see that Redis has lost
// data.
type GateSync struct{ Store *store.Store }

// Sweeper returns the periodic job that keeps the gates up to date. The job must record all queued orders of a gate
// before discarding that gate. Recording can take a long time, so the job's timeout is long.
func (g *GateSync) Sweeper() Sweeper {
	return Sweeper{Name: "gate sync", Interval: time.Second, Timeout: 5 * time.Minute, Find: g.find}
}

func (g *GateSync) find(ctx context.Context) ([]SaleWork, error) {
	slugs, err := g.Store.Gates.OutOfSync(ctx)
	return forEachSale(slugs, g.Store.Gates.Sync), err
}
