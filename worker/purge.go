package worker

import (
	"context"
	"time"

	"doorbuster/store"
)

// Purger finishes deleting a sale, if the process that began it has died.
type Purger struct{ Store *store.Store }

// Loop returns the purger's loop.
func (p *Purger) Loop() Loop {
	find := func(context.Context) ([]Job, error) { return []Job{{Run: p.Store.Purge}}, nil }
	return Loop{Name: "purge", Interval: time.Minute, Timeout: 10 * time.Minute, Find: find}
}
