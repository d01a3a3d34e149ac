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

// Loop returns the follower's loop. A job may have to record a whole backlog before it discards a gate.
func (f *Follower) Loop() Loop {
	return Loop{Name: "follow", Interval: 500 * time.Millisecond, Timeout: 5 * time.Minute, Find: f.find}
}

func (f *Follower) find(ctx context.Context) ([]Job, error) {
	survey, err := f.Store.Survey(ctx)
	f.noSales.Store(err == nil && survey.Live == 0)
	return jobsFor(survey.OutOfStep, f.Store.Follow), err
}
