package gatesync

import (
	"context"
	"fmt"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/gate"
)

// ViewUnlessRestored looks at a sale's gate. If that shows a restore, the view has no phase.
func (s *Syncer) ViewUnlessRestored(ctx context.Context, current sale.Sale) (gate.View, error) {
	view, err := s.gate.View(ctx, current.Slug)
	if err != nil {
		return gate.View{}, err
	}
	if restored, err := s.showsRestore(ctx, current, view.Status); restored || err != nil {
		return gate.View{}, err
	}
	return view, nil
}

// showsRestore reports whether a live sale's gate has seen what the journal no longer has.
func (s *Syncer) showsRestore(ctx context.Context, current sale.Sale, status gate.Status) (bool, error) {
	if status.Phase == gate.Closed {
		return true, nil
	}
	if status.Seq == 0 || status.Position == current.Head {
		return false, nil
	}
	found, err := s.ledger.HasEntry(ctx, current.Slug, status.Position)
	return !found && err == nil, err
}

// pauseIfRestored pauses a live sale whose gate shows a restore, and reports whether it did. The pause comes
// before the rebuild, so that no crash can reopen the sale.
func (s *Syncer) pauseIfRestored(ctx context.Context, current sale.Sale, status gate.Status) (bool, error) {
	restored, err := s.showsRestore(ctx, current, status)
	if !restored {
		return false, err
	}
	pause := sale.Configure{By: sale.ByWorker, Restored: true, Paused: new(true)}
	if _, err := s.commands.Do(ctx, current.Slug, pause); err != nil {
		return false, fmt.Errorf("pausing a restored sale: %w", err)
	}
	s.metrics.Restores.Inc()
	s.log.Error("MySQL has lost changes that it had committed, as after a restore; the sale is paused",
		"sale", current.Slug, "gate_entry", status.Seq)
	return true, nil
}

// MayBeRestored reports whether a live sale's gate shows a restore that has yet to pause it. If Redis does not
// answer, it shows none.
func (s *Syncer) MayBeRestored(ctx context.Context, current sale.Sale) (bool, error) {
	gateCtx, cancel := context.WithTimeout(ctx, timing.BestEffortCall)
	defer cancel()
	status, err := s.gate.Status(gateCtx, current.Slug)
	if err != nil {
		return false, nil
	}
	return s.showsRestore(ctx, current, status)
}
