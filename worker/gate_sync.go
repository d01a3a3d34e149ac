package worker

import (
	"context"
	"time"

	"doorbuster/store"
)

// GateSync keeps each live sale's gate up to date with the sale's journal, and rebuilds the gate if necessary. It also
// frees expired escrows, and cleans up the gates of closed and deleted sales.
//
// The [Scheduler] cannot do this work. It finds its work in MySQL, and MySQL does not show when Redis has lost data.
type GateSync struct{ Store *store.Store }

// Sweeper returns the periodic job that syncs the gates. Its timeout is long, because all queued orders in a gate must
// be recorded before the gate is discarded.
func (g *GateSync) Sweeper() Sweeper {
	return Sweeper{Name: "gate sync", Interval: time.Second, Timeout: 5 * time.Minute, Find: g.find}
}

func (g *GateSync) find(ctx context.Context) ([]SaleWork, error) {
	slugs, err := g.Store.Gates.OutOfSync(ctx)
	return forEachSale(slugs, g.Store.Gates.Sync), err
}
