package gatesync

import (
	"context"
	"errors"
	"maps"
	"slices"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

// OutOfSync returns the slugs of the sales that need [Syncer.Sync]. A sale needs a sync if its gate is not ready,
// differs from the journal, or has an expired escrow. A closed or deleted sale needs a sync only while Redis still
// lists a gate for the sale. OutOfSync may return both slugs and an error.
func (s *Syncer) OutOfSync(ctx context.Context) (slugs []string, err error) {
	// Redis keeps a list of gates, which we need only to find leftover gates of closed or deleted sales. If reading
	// this list fails, we still check all other sales.
	gateCtx, cancel := context.WithTimeout(ctx, timing.GateCheck)
	defer cancel()
	registered, registryErr := s.gate.Registered(gateCtx)
	live, err := s.ledger.LiveHeads(ctx)
	if err != nil {
		return nil, err
	}
	outOfSync := map[string]bool{}
	for _, slug := range registered {
		outOfSync[slug] = true
	}
	for i, health := range s.gate.CheckQuickly(ctx, ledger.SlugsOf(live)) {
		slug := live[i].Slug
		if !outOfSync[slug] && registryErr == nil {
			registryErr = s.gate.Register(ctx, slug)
		}
		outOfSync[slug] = true
		position := sale.Position{Seq: health.Seq, Token: health.Token}
		if health.Ready && position == live[i].Position && !health.HasExpiredEscrow {
			delete(outOfSync, slug)
		}
	}
	return slices.Collect(maps.Keys(outOfSync)), registryErr
}

// Sync calls [Syncer.SyncStep] repeatedly, until the gate is completely built, is closed, or stops changing. Without
// this loop, each step of a rebuild would have to wait for the next periodic check of the gates.
func (s *Syncer) Sync(ctx context.Context, slug string) error {
	for last := (gate.Status{}); ; {
		if err := s.SyncStep(ctx, slug); err != nil {
			return err
		}
		status, err := s.gate.Status(ctx, slug)
		if err != nil || status == last || status.Phase == gate.Closed || status.Phase.Complete() {
			return err
		}
		last = status
	}
}

// SyncStep does the next step that is needed to make a sale's gate ready and up to date with the journal. It handles
// every state of the gate and the sale. Any number of processes may call it at once.
func (s *Syncer) SyncStep(ctx context.Context, slug string) error {
	// Read the gate before the ledger. Otherwise a commit between the two reads could make the gate seem to be ahead of
	// the journal.
	status, err := s.gate.Status(ctx, slug)
	if err != nil {
		return err
	}
	current, err := s.ledger.Sale(ctx, slug)
	switch {
	case errors.Is(err, sale.ErrSaleNotFound):
		if status.Seq > 0 {
			s.log.Error("removing the gate of a sale that does not exist in MySQL; "+
				"MySQL has lost the sale, unless the sale was a rehearsal",
				"sale", slug, "gate_entry", status.Seq)
		}
		return s.RemoveGate(ctx, slug, status)
	case err != nil:
		return err
	case current.Closed:
		return errors.Join(s.cached.RefreshSale(ctx, slug), s.gate.Close(ctx, slug, current.Head))
	}

	restored, err := s.pauseIfRestored(ctx, current, status)
	switch {
	case err != nil:
		return err
	case restored || status.Phase == gate.Dirty:
		return s.discard(ctx, slug, status) // later calls to SyncStep rebuild the gate
	case status.Phase == gate.Ready:
		if _, err = s.commands.CatchUp(ctx, slug, status, current.Head.Seq); err != nil {
			return err
		}
		if s.gate.Check(ctx, []string{slug})[0].HasExpiredEscrow {
			return s.freeExpiredEscrows(ctx, slug)
		}
		return nil
	case status.Phase.Complete():
		return s.warmUp(ctx, slug, status)
	}
	const lease = 3 * timing.TimeSlice
	return s.gate.WithBuildLock(ctx, slug, lease, func() error { return s.build(ctx, current, status) })
}

// freeExpiredEscrows frees the escrows that were not ended within [sale.EscrowLifetime]. This happens, for example,
// when the process that took an escrow has crashed or frozen.
//
// That process may already have committed a change that uses the escrow. The escrow must not be freed before the gate
// has applied that change. So freeExpiredEscrows works in three steps:
//
// First, it takes and releases the sale's row lock, to wait for any running transaction. (A transaction that starts
// later cannot use an expired escrow.) Second, it applies the journal to the gate. Third, it frees the escrows.
func (s *Syncer) freeExpiredEscrows(ctx context.Context, slug string) error {
	view, err := s.gate.View(ctx, slug)
	if err != nil {
		return err
	}
	head, err := s.ledger.LockedHead(ctx, slug)
	if err != nil {
		return err
	}
	if err := s.commands.UpdateGate(ctx, slug, head.Seq); err != nil {
		return err
	}
	return s.gate.ReleaseExpired(ctx, slug, view.Now, head.Seq)
}

// RemoveGate removes the gate and other Redis data of a sale that does not exist in the ledger.
func (s *Syncer) RemoveGate(ctx context.Context, slug string, status gate.Status) error {
	removed, err := s.gate.Reset(ctx, slug, status.Position)
	if !removed {
		return err
	}
	return errors.Join(s.cached.RefreshSale(ctx, slug), s.gate.ForgetRefusals(ctx, slug), s.gate.Unregister(ctx, slug))
}
