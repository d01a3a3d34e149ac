package gatesync

import (
	"context"
	"fmt"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/gate"
)

// ViewUnlessRestored returns the state of a sale's gate. If the gate has a change that is missing from the journal,
// MySQL was probably restored from a backup. The result is then an empty view, whose Phase is "".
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

// showsRestore detects that MySQL has lost commits, which usually means a restore from a backup. It returns true if the
// gate has applied a change that is missing from the journal.
//
// It also returns true if the gate is closed, because it assumes that MySQL has lost the commit that closed the sale.
// So do not call showsRestore for a sale that is closed in the ledger.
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

// pauseIfRestored pauses the sale if the sale's gate shows that MySQL was restored from a backup. The result is true if
// the sale was paused. Do not call pauseIfRestored for a sale that is closed in the ledger, because a closed gate
// always counts as a restore.
//
// Call pauseIfRestored before rebuilding the gate, because the rebuild erases the evidence of the restore. If the
// process rebuilt the gate first and then crashed, the sale would never be paused.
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
	s.log.Error("MySQL has lost committed changes, for example by a restore from a backup; the sale is paused",
		"sale", current.Slug, "gate_entry", status.Seq)
	return true, nil
}

// MayBeRestored reports whether a sale's gate has a change that is missing from the journal. If so, MySQL was probably
// restored from a backup. A worker pauses such a sale, but not instantly. MayBeRestored lets a caller detect the
// restore before that pause. The result is false if Redis does not answer.
//
// Do not call MayBeRestored for a sale that is closed in the ledger, because a closed gate always counts as a restore.
func (s *Syncer) MayBeRestored(ctx context.Context, current sale.Sale) (bool, error) {
	gateCtx, cancel := context.WithTimeout(ctx, timing.BestEffortCall)
	defer cancel()
	status, err := s.gate.Status(gateCtx, current.Slug)
	if err != nil {
		return false, nil
	}
	return s.showsRestore(ctx, current, status)
}
