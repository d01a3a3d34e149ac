package gate

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"doorbuster/sale"
)

// AddRefusals adds to a sale's counts of refused orders. The counts are only shown in the console, and are not exact:
// Redis may lose them, and a retry may add them twice.
func (g *Gate) AddRefusals(ctx context.Context, slug string, counts map[sale.Code]int64) error {
	key := g.saleKey(slug, "refusals")
	pipe := g.redis.Pipeline()
	for code, n := range counts {
		pipe.HIncrBy(ctx, key, string(code), n)
	}
	pipe.Expire(ctx, key, 30*24*time.Hour)
	if _, err := pipe.Exec(ctx); err != nil {
		return fmt.Errorf("counting refusals of %s: %w", slug, err)
	}
	return nil
}

// Refusals returns a sale's counts of refused orders, by error code.
func (g *Gate) Refusals(ctx context.Context, slug string) (map[sale.Code]int64, error) {
	stored, err := g.redis.HGetAll(ctx, g.saleKey(slug, "refusals")).Result()
	if err != nil {
		return nil, fmt.Errorf("reading the refusals of %s: %w", slug, err)
	}
	counts := make(map[sale.Code]int64, len(stored))
	for code, digits := range stored {
		n, err := strconv.ParseInt(digits, 10, 64)
		if err != nil {
			return nil, damagedRecordError("the refusals of "+slug, err)
		}
		counts[sale.Code(code)] = n
	}
	return counts, nil
}

// ForgetRefusals removes the counts of refused orders for a deleted sale.
func (g *Gate) ForgetRefusals(ctx context.Context, slug string) error {
	return g.redis.Del(ctx, g.saleKey(slug, "refusals")).Err()
}
