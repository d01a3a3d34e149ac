package gate

import (
	"context"
	"fmt"
	"time"
)

// Redis's clock decides when a sale starts, when the sale ends, and when the draw is made. The ledger needs to know the
// time on that clock, even while Redis is unreachable. So each process stores the offset between Redis's clock and the
// local clock.

// Now estimates the time on Redis's clock, using the offset that [Gate.ReadClock] last measured.
func (g *Gate) Now() time.Time { return time.Now().Add(time.Duration(g.clockOffset.Load())).UTC() }

// ReadClock measures the offset between Redis's clock and the clock of this process.
func (g *Gate) ReadClock(ctx context.Context) error {
	sent := time.Now()
	now, err := g.redis.Time(ctx).Result()
	if err != nil {
		return fmt.Errorf("reading Redis's clock: %w", err)
	}
	// Redis read its clock at an unknown moment of the round trip, so we only learn a lower and an upper bound for the
	// offset. The stored offset changes only if it is outside those bounds. So a slow reply, which gives wide bounds,
	// cannot make the stored offset less accurate.
	lower, upper := time.Until(now), now.Sub(sent)
	g.clockOffset.Store(int64(min(max(time.Duration(g.clockOffset.Load()), lower), upper)))
	return nil
}
