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

// showsRestore reports whether the gate has applied a change that is missing from the journal. In that case MySQL has
// lost commits, usually because MySQL was restored from a backup.
//
// Call showsRestore only for a sale that is not closed in the ledger. If the gate of such a sale is closed, MySQL has
// lost the commit that closed the sale.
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
// the sale was paused. Do not call pauseIfRestored for a sale that is closed in the ledger.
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
// restored from a backup. A worker will pause such a sale, but MayBeRestored also works before the pause.
//
// The result is false if Redis does not answer. Do not call MayBeRestored for a sale that is closed in the ledger.
func (s *Syncer) MayBeRestored(ctx context.Context, current sale.Sale) (bool, error) {
	gateCtx, cancel := context.WithTimeout(ctx, timing.BestEffortCall)
	defer cancel()
	status, err := s.gate.Status(gateCtx, current.Slug)
	if err != nil {
		return false, nil
	}
	return s.showsRestore(ctx, current, status)
}
