package intake

import (
	"context"
	"log/slog"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store"
)

// keepTakingPulses tells the ledger, for as long as it is true, that buyers can pay at this door. No order
// expires without that.
func keepTakingPulses(ctx context.Context, s *store.Store, log *slog.Logger) {
	taker := store.PulseTaker{Store: s}
	ticks := time.Tick(sale.PulseInterval)
	for {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		pass, cancel := context.WithTimeout(ctx, timing.Request)
		err := taker.RunOnce(pass)
		cancel()
		if err != nil && ctx.Err() == nil {
			log.Warn("buyers cannot pay at this door; unless they can at another, nothing expires", "error", err)
		}
	}
}
