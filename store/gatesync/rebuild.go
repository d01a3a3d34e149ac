package gatesync

import (
	"context"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/gate"
)

// A gate is rebuilt in three steps, by the methods discard, build and warmUp. Each call to [Syncer.SyncStep] runs one
// step.

// discard records the gate's readable reservations in the ledger, and then deletes the gate. Unreadable reservations
// are recorded later, from their receipts. If the gate has applied more journal entries since the caller read the
// argument status, discard keeps the gate.
func (s *Syncer) discard(ctx context.Context, slug string, status gate.Status) error {
	s.log.Warn("discarding a gate, which will be rebuilt", "sale", slug, "phase", status.Phase)
	err := s.gate.VisitPending(ctx, slug, s.gate.Now().Add(time.Hour), func(page []gate.StoredOrder) error {
		_, err := s.commands.RecordPending(ctx, slug, page)
		return err
	})
	if err != nil && !gate.Damaged(err) {
		return err
	}
	_, err = s.gate.Reset(ctx, slug, status.Position)
	return err
}

// build applies the journal to a gate that is being rebuilt. When the gate has all journal entries, build starts the
// warm-up. The warm-up is a short period in which the gate accepts no orders and waits for late receipts.
func (s *Syncer) build(ctx context.Context, current sale.Sale, status gate.Status) error {
	slug := current.Slug
	status, err := s.commands.CatchUp(ctx, slug, status, current.Head.Seq)
	if err != nil || status.Seq < current.Head.Seq {
		return err // the next call continues from the gate's new position
	}
	complete, err := s.gate.StartWarmUp(ctx, slug, status.Position, timing.GateWarmUp)
	if !complete {
		return err
	}
	s.metrics.Rebuilds.Inc()
	s.log.Info("rebuilt the gate", "sale", slug, "entries", status.Seq)
	return s.cached.RefreshSale(ctx, slug)
}

// warmUp is the last step of rebuilding a gate. It records the sale's receipts. The receipts may contain reservations
// that Redis has lost, and the new gate must not sell those units again.
//
// A receipt may reach MySQL late, so the new gate waits for [timing.GateWarmUp]. After that wait, the receipts of all
// lost reservations are in MySQL. So warmUp opens the gate only if it read the receipts after the wait had ended.
func (s *Syncer) warmUp(ctx context.Context, slug string, status gate.Status) error {
	if err := s.commands.RecordAllReceipts(ctx, slug); err != nil {
		return err
	}
	current, err := s.ledger.Sale(ctx, slug)
	if err != nil {
		return err
	}
	caughtUp, err := s.commands.CatchUp(ctx, slug, status, current.Head.Seq)
	if err != nil {
		return err
	}
	if status.Phase != gate.WarmedUp || caughtUp.Seq < current.Head.Seq {
		return nil
	}
	return s.gate.Open(ctx, slug)
}

// Repair uses a sale's journal to repair the sale's damaged rows in MySQL and to rebuild its gate. It returns when the
// gate accepts orders again, or when the sale is closed.
func (s *Syncer) Repair(ctx context.Context, slug string) error {
	if err := s.ledger.RepairRows(ctx, slug); err != nil {
		return err
	}
	// Make a worker check the waiting list again, because a repaired waiting order may now be able to get its units.
	if _, err := s.commands.Do(ctx, slug, sale.Reschedule{}); err != nil {
		return err
	}
	if err := s.gate.MarkDirty(ctx, slug); err != nil {
		return err
	}
	for ticks := time.Tick(50 * time.Millisecond); ; <-ticks {
		if err := s.SyncStep(ctx, slug); err != nil {
			return err
		}
		status, err := s.gate.Status(ctx, slug)
		if err != nil || status.Phase == gate.Ready || status.Phase == gate.Closed {
			return err
		}
	}
}
