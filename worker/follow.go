package worker

import (
	"context"
	"sync/atomic"
	"time"

	"doorbuster/store"
)

// Follower brings each live sale's gate up to its journal's head, rebuilding it if need be, and removes the
// gates of all other sales.
type Follower struct {
	Store *store.Store

	noSales atomic.Bool // none was live at the last pass
}

// Loop returns the follower's schedule. A pass may have to record a whole backlog before it discards a gate.
func (f *Follower) Loop() Loop {
	return Loop{Name: "follow", Interval: 500 * time.Millisecond, Timeout: 5 * time.Minute, RunOnce: f.RunOnce}
}

// RunOnce makes one pass.
func (f *Follower) RunOnce(ctx context.Context) error {
	survey, err := f.Store.Survey(ctx)
	if err != nil {
		return err
	}
	f.noSales.Store(survey.Live == 0)
	return forEach(survey.OutOfStep, func(slug string) error { return f.Store.Follow(ctx, slug) })
}
