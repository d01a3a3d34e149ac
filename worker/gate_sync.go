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

// Loop returns the follower's loop. A job may have to record a whole backlog before it discards a gate.
func (f *GateSync) Loop() Loop {
	return Loop{Name: "follow", Interval: time.Second, Timeout: 5 * time.Minute, Find: f.find}
}

func (f *GateSync) find(ctx context.Context) ([]Job, error) {
	slugs, err := f.Store.Gates.OutOfSync(ctx)
	return jobsFor(slugs, f.Store.Gates.Sync), err
}
