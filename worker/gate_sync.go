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

// Sweeper returns the periodic job that keeps the gates up to date. Sometimes the job must delete a gate and rebuild it
// from the journal. Before the deletion, the job records the gate's queued orders. This can be slow, so the job has a
// long timeout.
func (g *GateSync) Sweeper() Sweeper {
	return Sweeper{Name: "gate sync", Interval: time.Second, Timeout: 5 * time.Minute, Find: g.find}
}

func (g *GateSync) find(ctx context.Context) ([]SaleWork, error) {
	slugs, err := g.Store.Gates.OutOfSync(ctx)
	return forEachSale(slugs, g.Store.Gates.Sync), err
}
