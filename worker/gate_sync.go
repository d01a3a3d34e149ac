package worker

import (
	"context"
	"time"

	"doorbuster/store"
)

// GateSync brings each live sale's gate up to its journal's head, and rebuilds the gate if need be. It also frees
// expired escrows, and removes the gates of all other sales. Losing Redis changes no row in MySQL, so this work
// cannot be scheduled.
type GateSync struct{ Store *store.Store }

// Sweeper returns the follower's loop. A job may have to record a whole backlog before it discards a gate.
func (g *GateSync) Sweeper() Sweeper {
	return Sweeper{Name: "follow", Interval: time.Second, Timeout: 5 * time.Minute, Find: g.find}
}

func (g *GateSync) find(ctx context.Context) ([]SaleWork, error) {
	slugs, err := g.Store.Gates.OutOfSync(ctx)
	return forEachSale(slugs, g.Store.Gates.Sync), err
}
