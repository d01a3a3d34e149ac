package worker

import (
	"context"
	"slices"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/store"
)

// Drawer makes each draw that is due.
type Drawer struct {
	Store *store.Store
	// Calm is for how long MySQL must have taken writes before a list is sealed. After an outage, doors have
	// written the receipts that they held by then.
	Calm time.Duration

	calmSince, lastWrite time.Time
}

// Loop returns the drawer's loop. A job may have two million places to write.
func (d *Drawer) Loop() Loop {
	return Loop{Name: "draw", Interval: 400 * time.Millisecond, Timeout: time.Hour, Find: d.find}
}

func (d *Drawer) find(ctx context.Context) (jobs []Job, err error) {
	ctx, cancel := context.WithTimeout(ctx, timing.Commit)
	defer cancel()
	live, err := d.Store.LiveNow(ctx)
	if err != nil {
		return nil, err
	}
	// Watching begins before the draw is due, so that it costs no time if all is well.
	isNear := func(s store.Dated) bool { return s.AwaitsSealing() && s.DrawAt.Sub(s.Now) < 2*d.Calm }
	calm := false
	if slices.ContainsFunc(live, isNear) {
		calm, err = d.watch(ctx)
	}
	for _, s := range live {
		if !s.Restored && (s.AwaitsPlaces() || calm && isNear(s)) {
			draw := func(ctx context.Context) error { return d.Store.Draw(ctx, s.Sale) }
			jobs = append(jobs, Job{Sale: s.Slug, Run: draw})
		}
	}
	return jobs, err
}

// watch tries a write, and reports whether there has been no failure or gap for long enough.
func (d *Drawer) watch(ctx context.Context) (calm bool, err error) {
	if err := d.Store.TryWriting(ctx); err != nil {
		d.lastWrite = time.Time{}
		return false, err
	}
	now := time.Now()
	if now.Sub(d.lastWrite) > timing.Receipt { // after which a door would have given up on its own write
		d.calmSince = now
	}
	d.lastWrite = now
	return now.Sub(d.calmSince) >= d.Calm, nil
}
