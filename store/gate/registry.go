package gate

import (
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"
)

// Registered returns the sales that may have a gate. It is how a gate is found
// once the ledger no longer lists its sale as live.
func (g *Gate) Registered(ctx context.Context) ([]string, error) {
	slugs, err := g.redis.SMembers(ctx, g.registry()).Result()
	if err != nil {
		return nil, fmt.Errorf("listing gates: %w", err)
	}
	return slugs, nil
}

// Register notes that the sale may have a gate.
func (g *Gate) Register(ctx context.Context, slug string) error {
	if err := g.redis.SAdd(ctx, g.registry(), slug).Err(); err != nil {
		return fmt.Errorf("registering the gate of %s: %w", slug, err)
	}
	return nil
}

// Unregister notes that the sale's gate is gone.
func (g *Gate) Unregister(ctx context.Context, slug string) error {
	if err := g.redis.SRem(ctx, g.registry(), slug).Err(); err != nil {
		return fmt.Errorf("unregistering the gate of %s: %w", slug, err)
	}
	return nil
}

// Standings returns where each of the sales' gates stands, in one round trip.
// It does not tell Settling from Ready. A gate that cannot be read has no phase,
// so that one node of a cluster does not hold up the sales on the others.
func (g *Gate) Standings(ctx context.Context, slugs []string) []Standing {
	pipe := g.redis.Pipeline()
	replies := make([]*redis.SliceCmd, len(slugs))
	for i, slug := range slugs {
		replies[i] = pipe.HMGet(ctx, g.key(slug, "meta"), "state", "seq", "token", "dirty")
	}
	_, _ = pipe.Exec(ctx) // each reply has its own error
	standings := make([]Standing, len(slugs))
	for i, reply := range replies {
		if len(reply.Val()) == 0 {
			continue
		}
		fields := []string{string(Absent), "", "", ""}
		for j, value := range reply.Val() {
			if text, ok := value.(string); ok {
				fields[j] = text
			}
		}
		if standings[i] = standing(fields); fields[3] != "" {
			standings[i].Phase = Dirty
		}
	}
	return standings
}
