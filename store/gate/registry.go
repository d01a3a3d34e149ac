package gate

import (
	"context"
	"fmt"
)

// Registered returns the slugs of the sales that may have a gate. A gate can remain in Redis after its sale was closed
// or deleted. Workers use this list to find those leftover gates.
func (g *Gate) Registered(ctx context.Context) ([]string, error) {
	slugs, err := g.redis.SMembers(ctx, g.registryKey()).Result()
	if err != nil {
		return nil, fmt.Errorf("listing gates: %w", err)
	}
	return slugs, nil
}

// Register adds the sale to the Redis set of sales that may have a gate.
func (g *Gate) Register(ctx context.Context, slug string) error {
	if err := g.redis.SAdd(ctx, g.registryKey(), slug).Err(); err != nil {
		return fmt.Errorf("registering the gate of %s: %w", slug, err)
	}
	return nil
}

// Unregister removes the sale from the Redis set of sales that may have a gate.
func (g *Gate) Unregister(ctx context.Context, slug string) error {
	if err := g.redis.SRem(ctx, g.registryKey(), slug).Err(); err != nil {
		return fmt.Errorf("unregistering the gate of %s: %w", slug, err)
	}
	return nil
}

// RegisteredAmong checks the given slugs, and returns each slug that is in the set of sales that may have a gate.
func (g *Gate) RegisteredAmong(ctx context.Context, slugs []string) (registered []string, err error) {
	members := make(arguments, len(slugs))
	for i, slug := range slugs {
		members[i] = slug
	}
	found, err := g.redis.SMIsMember(ctx, g.registryKey(), members...).Result()
	if err != nil {
		return nil, fmt.Errorf("looking up gates: %w", err)
	}
	for i, isRegistered := range found {
		if isRegistered {
			registered = append(registered, slugs[i])
		}
	}
	return registered, nil
}
