package worker

import (
	"context"
	"time"

	"doorbuster/sale"
	"doorbuster/store"
)

// Expirer expires unpaid orders that are past their pay_by and its grace.
type Expirer struct{ Store *store.Store }

// RunOnce makes one pass.
func (e *Expirer) RunOnce(ctx context.Context) error {
	live, err := e.Store.Ledger.Live(ctx)
	if err != nil {
		return err
	}
	return forEach(live, func(s sale.Sale) error { return e.expire(ctx, s) })
}

// expire works for a second at most, so that one sale's backlog does not make
// the others late. The loop's next pass is then due at once.
func (e *Expirer) expire(ctx context.Context, s sale.Sale) error {
	for start := time.Now(); s.Totals.Unpaid > 0 && !s.Restored && time.Since(start) < time.Second; {
		overdue, err := e.Store.Ledger.Overdue(ctx, s, time.Now(), store.MaxCommands)
		if err != nil || len(overdue) == 0 {
			return err
		}
		// After a restore, orders that were paid look unpaid and overdue.
		if sound, err := e.Store.Sound(ctx, s); !sound {
			return err
		}
		commands := make([]sale.Command, len(overdue))
		for i, id := range overdue {
			commands[i] = sale.Expire{ID: id}
		}
		if err := e.Store.DoAll(ctx, s.Slug, commands); err != nil || len(overdue) < store.MaxCommands {
			return err
		}
	}
	return nil
}
