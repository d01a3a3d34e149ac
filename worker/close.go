package worker

import (
	"context"
	"time"

	"doorbuster/store"
)

// Closer closes out sales that have ended and have nothing queued, waiting or unpaid.
type Closer struct {
	Store *store.Store
	Delay time.Duration // for which a sale stays merely ended
}

// Loop returns the closer's loop.
func (c *Closer) Loop() Loop {
	return Loop{Name: "close", Interval: time.Second, Timeout: time.Minute, Find: c.find}
}

func (c *Closer) find(ctx context.Context) ([]Job, error) {
	live, err := c.Store.LiveNow(ctx)
	var abandoned, ended []string
	for _, s := range live {
		sinceEnd := s.Now.Sub(s.EndsAt)
		switch {
		case s.Rehearsal && sinceEnd > time.Minute: // whoever ran it has not removed it
			abandoned = append(abandoned, s.Slug)
		case !s.Rehearsal && s.MayClose() && sinceEnd >= 0:
			ended = append(ended, s.Slug)
		}
	}
	return append(jobsFor(abandoned, c.Store.RemoveRehearsal), jobsFor(ended, c.close)...), err
}

func (c *Closer) close(ctx context.Context, slug string) error {
	return c.Store.CloseIfOver(ctx, slug, c.Delay)
}
