package gate

import (
	"context"
	"fmt"
	"time"
)

// A sale's start, end and draw go by Redis's clock. The ledger needs that time too, also while Redis is away. So each
// process keeps the difference between Redis's clock and its own.

// Now returns the time by Redis's clock, as far as the last [Gate.ReadClock] has shown it.
func (g *Gate) Now() time.Time { return time.Now().Add(time.Duration(g.clockOffset.Load())).UTC() }

// ReadClock measures how far Redis's clock is from the clock of this process.
func (g *Gate) ReadClock(ctx context.Context) error {
	sent := time.Now()
	now, err := g.redis.Time(ctx).Result()
	if err != nil {
		return fmt.Errorf("reading Redis's clock: %w", err)
	}
	// Redis read its clock at some moment of the round trip, so the difference lies between two bounds. The one that
	// is known already stays if it lies between them, and so a slow answer does no harm.
	lower, upper := time.Until(now), now.Sub(sent)
	g.clockOffset.Store(int64(min(max(time.Duration(g.clockOffset.Load()), lower), upper)))
	return nil
}
