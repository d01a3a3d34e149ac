package gate

import (
	"context"
	"fmt"
	"strconv"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// This file reads and removes gates that are stored in the old format version 1, which has different Redis keys.
// Releases with that format wrote no receipts. So a version 1 gate may contain the only copy of an accepted order.

// OldPosition reads a gate that is stored in the old format (version 1). It returns the sequence number and the random
// ID of the last journal entry that this gate has applied.
func (g *Gate) OldPosition(ctx context.Context, slug string) (at sale.Position, err error) {
	fields, err := g.redis.HGetAll(ctx, g.saleKey(slug, "meta")).Result()
	if err != nil {
		return at, fmt.Errorf("reading the old gate of %s: %w", slug, g.classify(err))
	}
	seq, err := strconv.ParseInt(fields["seq"], 10, 64)
	if err != nil {
		return sale.Position{}, nil // the sale has no version 1 gate
	}
	return sale.Position{Seq: seq, Token: fields["token"]}, nil
}

// OldPending reads a gate that is stored in the old format (version 1). It returns up to [MaxBatch] orders from that
// gate's list of unrecorded orders. The argument "skip" says how many orders to skip first.
func (g *Gate) OldPending(ctx context.Context, slug string, skip int) ([]StoredOrder, error) {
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
	var pending []StoredOrder
	for i, key := range keys {
		record, present := records[i].(string)
		if !present {
			continue // another process has just written the pending orders to the ledger and removed the gate
		}
		id := sale.JoinOrderID(slug, key)
		o, err := codec.ReadVersion1GateOrder(id, record)
		if err != nil {
			pending = append(pending, StoredOrder{Damage: damagedRecordError("order "+string(id), err)})
			continue
		}
		pending = append(pending, StoredOrder{Order: o})
	}
	return pending, nil
}

// RemoveOldGate deletes the Redis keys of the sale's version 1 gate.
func (g *Gate) RemoveOldGate(ctx context.Context, slug string) error {
	keys := []string{"meta", "items", "orders", "buyers", "pending", "blocked"}
	for i, name := range keys {
		keys[i] = g.saleKey(slug, name)
	}
	if err := g.redis.Unlink(ctx, keys...).Err(); err != nil {
		return fmt.Errorf("removing the old gate of %s: %w", slug, err)
	}
	return nil
}
