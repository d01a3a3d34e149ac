package intake

import (
	"context"

	"doorbuster/internal/periodic"
	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store"
)

// heartbeatJob tells the ledger, for as long as it is true, that buyers can pay at this door. No order expires
// without that.
func heartbeatJob(s *store.Store) periodic.Job {
	run := func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, timing.Request)
		defer cancel()
		_ = s.ReadClock(ctx) // the last measurement will do, and orders report that Redis is away
		return s.Heartbeats.RunOnce(ctx)
	}
	const warning = "buyers cannot pay at this door; unless they can at another, nothing expires"
	return periodic.Job{Interval: sale.HeartbeatInterval, Run: run, Warning: warning}
}
