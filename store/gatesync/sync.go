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

// OutOfSync finds the live sales whose gates are not ready at their journal's head, or have an expired escrow. It also
// finds the gates of all other sales. With an error it returns what it has found all the same.
func (s *Syncer) OutOfSync(ctx context.Context) (slugs []string, err error) {
	// The registry only finds gates that are left over, so the live sales go on without it.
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

// Sync takes the steps of [Syncer.SyncStep] without a pause between them, for as long as they move the gate. So a
// rebuild does not wait for the next check after each step.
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

// SyncStep takes a sale's gate a step towards being ready at its journal's head, whatever has become of either.
// Any number of processes may call it at once.
func (s *Syncer) SyncStep(ctx context.Context, slug string) error {
	// The gate is read first. Read second, it could seem ahead of the journal
	// only because someone else had moved both.
	status, err := s.gate.Status(ctx, slug)
	if err != nil {
		return err
	}
	current, err := s.ledger.Sale(ctx, slug)
	switch {
	case errors.Is(err, sale.ErrSaleNotFound):
		if status.Seq > 0 {
			s.log.Error("removing the gate of a sale that MySQL does not know; "+
				"unless it was a rehearsal, MySQL has lost it",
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
		return s.discard(ctx, slug, status) // and the next call builds it anew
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

// freeExpiredEscrows frees the escrows of processes that have died or frozen. Their commands may have committed. Once
// this has had the sale's lock, the ledger accepts none of those escrows any more, and the journal has all that they
// have done.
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

// RemoveGate removes the gate of a sale that the ledger does not know.
func (s *Syncer) RemoveGate(ctx context.Context, slug string, status gate.Status) error {
	removed, err := s.gate.Reset(ctx, slug, status.Position)
	if !removed {
		return err
	}
	return errors.Join(s.cached.RefreshSale(ctx, slug), s.gate.ForgetRefusals(ctx, slug), s.gate.Unregister(ctx, slug))
}
