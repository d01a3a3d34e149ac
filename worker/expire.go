package worker

import (
	"context"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store"
)

// Expirer expires unpaid orders that are past their pay_by and its grace.
type Expirer struct{ Store *store.Store }

// Loop returns the expirer's schedule.
func (e *Expirer) Loop() Loop {
	return Loop{Name: "expire", Interval: 500 * time.Millisecond, Timeout: time.Minute, RunOnce: e.RunOnce}
}

// RunOnce makes one pass.
func (e *Expirer) RunOnce(ctx context.Context) error {
	live, err := e.Store.LiveSales(ctx)
	if err != nil {
		return err
	}
	return forEach(live, func(s sale.Sale) error { return e.expire(ctx, s) })
}

// expire works for one turn at most, so that one sale's backlog does not make the others late. The loop's
// next pass is then due at once.
func (e *Expirer) expire(ctx context.Context, s sale.Sale) error {
	if s.Totals.Unpaid == 0 || s.Restored {
		return nil
	}
	for start := time.Now(); time.Since(start) < timing.Turn; {
		overdue, err := e.Store.OverdueOrders(ctx, s)
		if err != nil || len(overdue) == 0 {
			return err
		}
		// After a restore, orders that were paid look unpaid and overdue.
		restored, err := e.Store.MayBeRestored(ctx, s)
		if err != nil || restored {
			return err
		}
		commands := make([]sale.Command, len(overdue))
		for i, id := range overdue {
			commands[i] = sale.Expire{ID: id}
		}
		err = e.Store.DoAll(ctx, s.Slug, commands)
		oneWasRefused := sale.CodeOf(err) == sale.Internal // which must not hold up those behind it
		if len(overdue) < store.MaxCommands || (err != nil && !oneWasRefused) {
			return err
		}
	}
	return nil
}
