package gate

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// A gate of version 1 has keys of its own, so that the processes of that version never read ours.

// ShutOldGate makes a sale's gate of version 1 refuse all work, and returns the last entry that it applied.
// Its doors answer 503 from then on. Being dirty keeps a worker that was building it from opening it again,
// and not being hidden keeps its doors from denying a sale that has been revealed since.
func (g *Gate) ShutOldGate(ctx context.Context, slug string) (at sale.Position, err error) {
	meta := g.saleKey(slug, "meta")
	if err := g.redis.HSet(ctx, meta, "state", "building", "dirty", 1, "hidden", 0).Err(); err != nil {
		return at, fmt.Errorf("shutting the old gate of %s: %w", slug, g.classify(err))
	}
	fields, err := g.redis.HGetAll(ctx, meta).Result()
	if err != nil {
		return at, fmt.Errorf("reading the old gate of %s: %w", slug, err)
	}
	seq, err := strconv.ParseInt(fields["seq"], 10, 64)
	if err != nil {
		return sale.Position{}, nil // there was no gate
	}
	return sale.Position{Seq: seq, Token: fields["token"]}, nil
}

// OldPending returns up to [MaxBatch] reservations of a gate that is shut, after skipping so many.
func (g *Gate) OldPending(ctx context.Context, slug string, skip int) ([]Found, error) {
	keys, err := g.redis.ZRange(ctx, g.saleKey(slug, "pending"), int64(skip), int64(skip+MaxBatch-1)).Result()
	if err != nil {
		return nil, fmt.Errorf("reading the old gate of %s: %w", slug, g.classify(err))
	}
	if len(keys) == 0 {
		return nil, nil
	}
	records, err := g.redis.HMGet(ctx, g.saleKey(slug, "orders"), keys...).Result()
	if err != nil {
		return nil, fmt.Errorf("reading the old gate of %s: %w", slug, g.classify(err))
	}
	var pending []Found
	for i, key := range keys {
		record, present := records[i].(string)
		if !present {
			continue // another process has just recorded them all, and removed the gate
		}
		id := sale.JoinOrderID(slug, key)
		o, err := codec.ReadVersion1GateOrder(id, record)
		if err != nil {
			pending = append(pending, Found{Damage: damage("order "+string(id), err)})
			continue
		}
		pending = append(pending, Found{Order: o})
	}
	return pending, nil
}

// RemoveOldGate frees the keys of a gate that is shut. Its mark stays for a day, in case a process of
// version 1 was frozen on its way to making the gate.
func (g *Gate) RemoveOldGate(ctx context.Context, slug string) error {
	keys := []string{"items", "orders", "buyers", "pending", "blocked"}
	for i, name := range keys {
		keys[i] = g.saleKey(slug, name)
	}
	pipe := g.redis.Pipeline()
	pipe.Unlink(ctx, keys...)
	pipe.Expire(ctx, g.saleKey(slug, "meta"), 24*time.Hour)
	if _, err := pipe.Exec(ctx); err != nil {
		return fmt.Errorf("removing the old gate of %s: %w", slug, err)
	}
	return nil
}
