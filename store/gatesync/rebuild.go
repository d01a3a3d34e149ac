package gatesync

import (
	"context"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/gate"
)

// A gate is rebuilt in three steps, which [Syncer.SyncStep] takes one by one: discard, build and settle.

// discard removes a gate that is still at its position. The reservations in it are recorded first, as far as
// they can be read; their receipts have the rest.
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

func (s *Syncer) build(ctx context.Context, current sale.Sale, status gate.Status) error {
	slug := current.Slug
	status, err := s.commands.CatchUp(ctx, slug, status, current.Head.Seq)
	if err != nil || status.Seq < current.Head.Seq {
		return err // the next call goes on from here
	}
	complete, err := s.gate.StartWarmUp(ctx, slug, status.Position, timing.GateWarmUp)
	if !complete {
		return err
	}
	s.metrics.Rebuilds.Inc()
	s.log.Info("rebuilt the gate", "sale", slug, "entries", status.Seq)
	return s.cached.RefreshSale(ctx, slug)
}

// warmUp records the sale's receipts, so that the units of what Redis forgot are not offered again. It opens
// the gate if that had settled before they were read, since no more of them can then be on their way.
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

// Repair makes again from a sale's journal what derives from it: its gate, and the details of damaged rows.
// It returns when the gate takes orders again.
func (s *Syncer) Repair(ctx context.Context, slug string) error {
	if err := s.ledger.RepairRows(ctx, slug); err != nil {
		return err
	}
	if _, err := s.commands.Do(ctx, slug, sale.Reschedule{}); err != nil { // a waiting order that was damaged can now be served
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
