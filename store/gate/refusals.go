package gate

import (
	"context"
	"fmt"
	"time"

	"doorbuster/sale"
)

// AddRefusals adds to a sale's counts of refused orders. They are for the console
// only: Redis may lose them, or add them twice.
func (g *Gate) AddRefusals(ctx context.Context, slug string, counts map[sale.Code]int64) error {
	pipe, key := g.redis.Pipeline(), g.key(slug, "refusals")
	for code, n := range counts {
		pipe.HIncrBy(ctx, key, string(code), n)
	}
	pipe.Expire(ctx, key, 30*24*time.Hour)
	if _, err := pipe.Exec(ctx); err != nil {
		return fmt.Errorf("counting refusals of %s: %w", slug, err)
	}
	return nil
}

// Refusals returns a sale's counts of refused orders.
func (g *Gate) Refusals(ctx context.Context, slug string) (map[sale.Code]int64, error) {
	stored, err := g.redis.HGetAll(ctx, g.key(slug, "refusals")).Result()
	counts := make(map[sale.Code]int64, len(stored))
	for code, n := range stored {
		counts[sale.Code(code)] = number(n)
	}
	return counts, err
}

// ForgetRefusals removes the counts of a sale that is gone.
func (g *Gate) ForgetRefusals(ctx context.Context, slug string) error {
	return g.redis.Del(ctx, g.key(slug, "refusals")).Err()
}
