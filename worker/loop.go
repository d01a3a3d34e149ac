package worker

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"
)

// Loop is work that is done again and again.
type Loop struct {
	Name     string
	Interval time.Duration // from the start of one pass to that of the next, at least
	Timeout  time.Duration // of one pass; what it leaves undone, the next one finds
	RunOnce  func(context.Context) error
}

func (l Loop) run(ctx context.Context, log *slog.Logger) {
	ticks := time.Tick(l.Interval)
	for {
		pass, cancel := context.WithTimeout(ctx, l.Timeout)
		err := l.RunOnce(pass)
		cancel()
		if err != nil && ctx.Err() == nil {
			log.Warn("the "+l.Name+" loop failed and will run again", "error", err)
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

// forEach does the work for each sale, a few at a time. One sale's error does not keep the others from their turn.
func forEach[T any](sales []T, work func(T) error) error {
	var group errgroup.Group
	group.SetLimit(8)
	for _, s := range sales {
		group.Go(func() error { return work(s) })
	}
	return group.Wait()
}
