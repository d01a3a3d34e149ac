// Package periodic runs a function at a fixed interval.
package periodic

import (
	"context"
	"log/slog"
	"time"
)

// Job is a function that runs at a fixed interval. Two runs of one job never overlap.
type Job struct {
	Interval time.Duration
	// Wake is an optional channel. A signal on this channel starts a run before the interval is over.
	Wake <-chan struct{}
	Run  func(context.Context) error
	// Warning is the message that is logged when a run fails. The job continues after a failure.
	Warning string
}

// Repeat runs the job until ctx is cancelled. The first run starts after one interval.
func (j Job) Repeat(ctx context.Context, log *slog.Logger) {
	ticks := time.Tick(j.Interval)
	for {
		select {
		case <-ticks:
		case <-j.Wake:
		case <-ctx.Done():
			return
		}
		j.RunOnce(ctx, log)
	}
}

// RunOnce runs the job now. It logs a failure, unless ctx was cancelled.
func (j Job) RunOnce(ctx context.Context, log *slog.Logger) {
	if err := j.Run(ctx); err != nil && ctx.Err() == nil {
		log.Warn(j.Warning, "error", err)
	}
}
