package gate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"doorbuster/internal/codec"
)

// Inspect returns what is inconsistent within a gate: in these buyers' usage or,
// given none, between the pending orders and the items.
func (g *Gate) Inspect(ctx context.Context, slug string, buyers []string) ([]string, error) {
	args := make(arguments, len(buyers))
	for i, buyer := range buyers {
		args[i] = buyer
	}
	return g.run(ctx, "inspect.lua", slug, args).StringSlice()
}

// Condemn marks a gate as dirty, so that it takes no more orders and is rebuilt.
func (g *Gate) Condemn(ctx context.Context, slug string) error {
	both := g.redis.TxPipeline()
	both.Del(ctx, g.key(slug, "meta")) // which may be what is damaged
	both.HSet(ctx, g.key(slug, "meta"), "dirty", 1)
	if _, err := both.Exec(ctx); err != nil {
		return fmt.Errorf("condemning the gate of %s: %w", slug, err)
	}
	return nil
}

// Broken reports whether an error comes of what is in a gate's keys, and not of
// Redis being away.
func Broken(err error) bool {
	return errors.Is(err, codec.ErrMalformed) ||
		err != nil && (strings.Contains(err.Error(), "WRONGTYPE") || strings.Contains(err.Error(), "attempt to "))
}
