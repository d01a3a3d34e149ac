package gate

import (
	"context"
	"fmt"
)

// Registered returns the sales that may have a gate. It is how a gate is found
// once the ledger no longer lists its sale as live.
func (g *Gate) Registered(ctx context.Context) ([]string, error) {
	slugs, err := g.redis.SMembers(ctx, g.registryKey()).Result()
	if err != nil {
		return nil, fmt.Errorf("listing gates: %w", err)
	}
	return slugs, nil
}

// Register notes that the sale may have a gate.
func (g *Gate) Register(ctx context.Context, slug string) error {
	if err := g.redis.SAdd(ctx, g.registryKey(), slug).Err(); err != nil {
		return fmt.Errorf("registering the gate of %s: %w", slug, err)
	}
	return nil
}

// Unregister notes that the sale's gate is gone.
func (g *Gate) Unregister(ctx context.Context, slug string) error {
	if err := g.redis.SRem(ctx, g.registryKey(), slug).Err(); err != nil {
		return fmt.Errorf("unregistering the gate of %s: %w", slug, err)
	}
	return nil
}
