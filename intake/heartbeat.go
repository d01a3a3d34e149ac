package intake

import (
	"context"

	"doorbuster/internal/periodic"
	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store"
)

// heartbeatJob returns the periodic job that writes heartbeats to MySQL while buyers can pay at this door. Unpaid
// orders expire only while heartbeats are being written.
func heartbeatJob(s *store.Store) periodic.Job {
	run := func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, timing.Request)
		defer cancel()
		// If this read fails, the previous clock measurement is good enough. Order requests already report that Redis
		// is unreachable.
		_ = s.ReadClock(ctx)
		return s.Heartbeats.RunOnce(ctx)
	}
	const warning = "this door cannot write heartbeats; unpaid orders will not expire unless another door can"
	return periodic.Job{Interval: sale.HeartbeatInterval, Run: run, Warning: warning}
}
