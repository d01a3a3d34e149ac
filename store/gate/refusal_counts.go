package gate

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"doorbuster/sale"
)

// AddRefusals increases a sale's counters of refused orders. The counters are used only for display in the operator's
// console. They are not exact, because Redis may lose data and a retry may count the same orders twice.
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
