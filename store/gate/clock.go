package gate

import (
	"context"
	"fmt"
	"time"
)

// Redis's clock decides when a sale starts, ends and makes its draw. The ledger needs that time too, even while Redis
// is unreachable. So each process stores the offset between Redis's clock and its own clock.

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
	// offset. The stored offset changes only if it is outside those bounds. A slow reply gives wide bounds, so it
	// cannot make the offset less accurate.
	lower, upper := time.Until(now), now.Sub(sent)
	g.clockOffset.Store(int64(min(max(time.Duration(g.clockOffset.Load()), lower), upper)))
	return nil
}
