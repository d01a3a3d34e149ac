package intake

import (
	"context"
	"log/slog"
	"time"
)

// chore is work that a door does again and again in the background.
type chore struct {
	interval time.Duration
	early    <-chan struct{} // has it run at once; may be nil
	run      func(context.Context) error
	warning  string // what a failure means
}

func (c chore) repeat(ctx context.Context, log *slog.Logger) {
	ticks := time.Tick(c.interval)
	for {
		select {
		case <-ticks:
		case <-c.early:
		case <-ctx.Done():
			return
		}
		if err := c.run(ctx); err != nil && ctx.Err() == nil {
			log.Warn(c.warning, "error", err)
		}
	}
}
