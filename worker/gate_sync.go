package worker

import (
	"context"
	"time"

	"doorbuster/store"
)

// GateSync works on the gate of each sale that is not closed. It applies new journal entries to the gate, and rebuilds
// the gate if necessary. It also frees expired escrows, and cleans up the gates of closed and deleted sales.
//
// The [Scheduler] cannot do this work, because it looks for work only in MySQL. MySQL does not show that Redis has lost
// data.
type GateSync struct{ Store *store.Store }

// Sweeper returns the periodic job that syncs the gates. Before the job discards a gate, it must record all queued
// orders in that gate. This can take a long time, so the job's timeout is long.
func (g *GateSync) Sweeper() Sweeper {
	return Sweeper{Name: "gate sync", Interval: time.Second, Timeout: 5 * time.Minute, Find: g.find}
}

func (g *GateSync) find(ctx context.Context) ([]SaleWork, error) {
	slugs, err := g.Store.Gates.OutOfSync(ctx)
	return forEachSale(slugs, g.Store.Gates.Sync), err
}
