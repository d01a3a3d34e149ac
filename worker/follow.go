package worker

import (
	"context"
	"time"

	"doorbuster/store"
)

// Follower brings each live sale's gate up to its journal's head, rebuilding it if need be, and removes the
// gates of all other sales.
type Follower struct{ Store *store.Store }

// Loop returns the follower's loop. A job may have to record a whole backlog before it discards a gate.
func (f *Follower) Loop() Loop {
	return Loop{Name: "follow", Interval: 500 * time.Millisecond, Timeout: 5 * time.Minute, Find: f.find}
}

func (f *Follower) find(ctx context.Context) ([]Job, error) {
	slugs, err := f.Store.OutOfStep(ctx)
	return jobsFor(slugs, f.Store.Follow), err
}
