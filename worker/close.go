package worker

import (
	"context"
	"time"

	"doorbuster/sale"
	"doorbuster/store"
)

// Closer closes out sales that have ended and have nothing queued or unpaid.
type Closer struct {
	Store *store.Store
	Delay time.Duration // for which a sale stays merely ended
}

// Loop returns the closer's schedule.
func (c *Closer) Loop() Loop {
	return Loop{Name: "close", Interval: time.Second, Timeout: time.Minute, RunOnce: c.RunOnce}
}

// RunOnce makes one pass.
func (c *Closer) RunOnce(ctx context.Context) error {
	live, err := c.Store.LiveSales(ctx)
	if err != nil {
		return err
	}
	return forEach(live, func(s sale.Sale) error { return c.close(ctx, s) })
}

func (c *Closer) close(ctx context.Context, s sale.Sale) error {
	sinceEnd := time.Since(s.EndsAt)
	switch {
	case s.Rehearsal && sinceEnd > time.Minute:
		return c.Store.RemoveRehearsal(ctx, s.Slug) // whoever ran it has not
	case s.Rehearsal || s.Restored || s.Totals.Unpaid > 0 || sinceEnd < 0:
		return nil
	}
	return c.Store.CloseIfOver(ctx, s.Slug, c.Delay)
}
