package intake

import (
	"context"

	"doorbuster/internal/periodic"
	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store"
)

// heartbeatJob returns the periodic job that writes heartbeats to MySQL. A heartbeat shows that buyers can currently
// pay at this door. If no door writes heartbeats, Doorbuster assumes that buyers cannot pay, and suspends the expiry of
// unpaid orders.
func heartbeatJob(s *store.Store) periodic.Job {
	run := func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, timing.Request)
		defer cancel()
		// Update this process's estimate of Redis's clock. If the update fails, the previous estimate is good enough.
		// The error is not logged here, because failed order requests already show that Redis is unreachable.
		_ = s.ReadClock(ctx)
		return s.Heartbeats.RunOnce(ctx)
	}
	const warning = "this door cannot write heartbeats; unpaid orders will not expire unless another door can"
	return periodic.Job{Interval: sale.HeartbeatInterval, Run: run, Warning: warning}
}
