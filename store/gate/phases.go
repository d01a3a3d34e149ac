package gate

import (
	"context"
	"time"

	"doorbuster/sale"
)

// Status returns where a sale's gate stands.
func (g *Gate) Status(ctx context.Context, slug string) (Status, error) {
	return readStatus(g.run(ctx, "status.lua", slug, nil).Result())
}

// StartWarmUp marks a gate that is being built as whole, and reports whether it did. It does not if the gate has
// left the position. The gate is Settling for that long, and then Settled.
func (g *Gate) StartWarmUp(ctx context.Context, slug string, at sale.Position, wait time.Duration) (bool, error) {
	return g.run(ctx, "start_warm_up.lua", slug, arguments{at.Seq, at.Token, wait.Milliseconds()}).Bool()
}

// Open makes a gate ready, if it is Settled.
func (g *Gate) Open(ctx context.Context, slug string) error {
	return g.run(ctx, "open.lua", slug, nil).Err()
}

// OpenNew makes the gate of a new sale ready, if it is still at its first entry.
func (g *Gate) OpenNew(ctx context.Context, slug string, first sale.Entry) error {
	return g.run(ctx, "open.lua", slug, arguments{first.Token}).Err()
}

// MarkDirty marks a gate as dirty, so that it takes no more orders and is rebuilt.
func (g *Gate) MarkDirty(ctx context.Context, slug string) error {
	return g.run(ctx, "mark_dirty.lua", slug, nil).Err()
}

// Reset removes a gate, and reports whether it did. It does not if the gate has left the position.
func (g *Gate) Reset(ctx context.Context, slug string, at sale.Position) (bool, error) {
	return g.run(ctx, "reset.lua", slug, arguments{at.Seq, at.Token}).Bool()
}

// Close replaces the gate of a closed sale with a tombstone.
func (g *Gate) Close(ctx context.Context, slug string, head sale.Position) error {
	if err := g.run(ctx, "close.lua", slug, arguments{head.Seq, head.Token}).Err(); err != nil {
		return err
	}
	return g.Unregister(ctx, slug)
}

// MarkDirtyIfDamaged marks a gate for a rebuild if damaged data in the gate has caused the failure.
func (g *Gate) MarkDirtyIfDamaged(ctx context.Context, slug string, failure error) {
	if !Damaged(failure) {
		return
	}
	g.log.Error("the gate is damaged, and will be rebuilt", "sale", slug, "error", failure)
	if err := g.MarkDirty(ctx, slug); err != nil {
		g.log.Warn("a damaged gate stays as it is for now", "sale", slug, "error", err)
	}
}
