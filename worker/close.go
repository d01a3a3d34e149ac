package worker

import (
	"context"
	"time"

	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/store/gate"
)

// CloseDelay is how long a sale stays merely ended. If Redis has just lost the
// last reservations, their doors hand them in meanwhile.
const CloseDelay = 5 * time.Second

// Closer closes out sales that have ended and have nothing queued or unpaid.
type Closer struct {
	Store *store.Store
	Delay time.Duration
}

// RunOnce makes one pass.
func (c *Closer) RunOnce(ctx context.Context) error {
	live, err := c.Store.Ledger.Live(ctx)
	if err != nil {
		return err
	}
	return forEach(live, func(s sale.Sale) error {
		if s.Rehearsal && time.Since(s.EndsAt) > time.Minute {
			return c.Store.RemoveRehearsal(ctx, s.Slug) // whoever ran it has not
		}
		if s.Rehearsal || s.Restored || s.Totals.Unpaid > 0 || time.Now().Before(s.EndsAt) {
			return nil
		}
		// One script reads all of this, so no reservation can slip in between.
		view, err := c.Store.Gate.Look(ctx, s.Slug)
		if err != nil || view.Phase != gate.Ready || view.Queued > 0 || view.Now.Before(view.EndsAt.Add(c.Delay)) {
			return err
		}
		_, err = c.Store.Do(ctx, s.Slug, sale.Close{At: view.Position})
		return err
	})
}
