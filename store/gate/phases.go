package gate

import (
	"context"
	"time"

	"doorbuster/sale"
)

// Status returns the phase of a sale's gate, such as Building or Ready. It also returns the sequence number and the
// random ID of the last journal entry that the gate applied.
func (g *Gate) Status(ctx context.Context, slug string) (Status, error) {
	return readStatus(g.run(ctx, "status.lua", slug, nil).Result())
}

// StartWarmUp starts the warm-up of a rebuilt gate, and reports whether it did. The warm-up is a delay of length "wait"
// before the gate may accept orders. The delay lets doors finish writing receipts for orders that the previous gate
// accepted. The gate's phase is WarmingUp during the delay, and WarmedUp after it.
//
// StartWarmUp acts only if the phase is Building and the argument "at" identifies the last applied journal entry.
func (g *Gate) StartWarmUp(ctx context.Context, slug string, at sale.Position, wait time.Duration) (bool, error) {
	return g.run(ctx, "start_warm_up.lua", slug, arguments{at.Seq, at.Token, wait.Milliseconds()}).Bool()
}

// Open lets a rebuilt gate accept orders. A rebuilt gate must first wait a short time, so that receipts of earlier
// orders can reach MySQL. Open does nothing unless that wait is over (the phase WarmedUp).
func (g *Gate) Open(ctx context.Context, slug string) error {
	return g.run(ctx, "open.lua", slug, nil).Err()
}

// OpenNew lets the gate of a new sale accept orders immediately. A rebuilt gate must first wait for the receipts of
// earlier orders, but a new sale has no earlier orders. OpenNew works only if the gate has applied the sale's first
// journal entry and no later entry.
func (g *Gate) OpenNew(ctx context.Context, slug string, first sale.Entry) error {
	return g.run(ctx, "open.lua", slug, arguments{first.Token}).Err()
}

// MarkDirty stops a gate from accepting orders, and marks the gate so that a worker rebuilds it.
func (g *Gate) MarkDirty(ctx context.Context, slug string) error {
	return g.run(ctx, "mark_dirty.lua", slug, nil).Err()
}

// Reset deletes a gate, and reports whether it did. It acts only if the argument "at" identifies the gate's last
// applied journal entry.
func (g *Gate) Reset(ctx context.Context, slug string, at sale.Position) (bool, error) {
	return g.run(ctx, "reset.lua", slug, arguments{at.Seq, at.Token}).Bool()
}

// Close replaces the gate of a closed sale with a tombstone, which only marks the sale as closed.
func (g *Gate) Close(ctx context.Context, slug string, head sale.Position) error {
	if err := g.run(ctx, "close.lua", slug, arguments{head.Seq, head.Token}).Err(); err != nil {
		return err
	}
	return g.Unregister(ctx, slug)
}

// MarkDirtyIfDamaged marks a gate for a rebuild if the error "failure" was caused by damaged data in the gate.
func (g *Gate) MarkDirtyIfDamaged(ctx context.Context, slug string, failure error) {
	if !Damaged(failure) {
		return
	}
	g.log.Error("the gate is damaged, and will be rebuilt", "sale", slug, "error", failure)
	if err := g.MarkDirty(ctx, slug); err != nil {
		g.log.Warn("cannot mark the damaged gate for a rebuild", "sale", slug, "error", err)
	}
}
