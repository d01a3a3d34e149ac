package gatesync

import (
	"context"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/gate"
)

// Rebuilding a gate takes three steps. The methods for these steps are [Syncer.discard], [Syncer.build] and
// [Syncer.warmUp]. Each call to [Syncer.SyncStep] runs one step.

// The discard method deletes a gate. First, it writes the gate's unrecorded orders to the ledger. It skips an order
// whose data in Redis is damaged. Such an order is recorded later, from its receipt.
//
// The argument "status" is the gate's state as the caller last read it. If the gate has applied more journal entries
// since then, discard does not delete the gate.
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

// The build method applies the journal to a gate during a rebuild. After the last journal entry, the method starts a
// short waiting period, called the warm-up. The gate accepts no orders in this period, so that delayed receipts have
// time to reach MySQL.
func (s *Syncer) build(ctx context.Context, current sale.Sale, status gate.Status) error {
	slug := current.Slug
	status, err := s.commands.CatchUp(ctx, slug, status, current.Head.Seq)
	if err != nil || status.Seq < current.Head.Seq {
		return err // the next call to build applies the remaining journal entries
	}
	complete, err := s.gate.StartWarmUp(ctx, slug, status.Position, timing.GateWarmUp)
	if !complete {
		return err
	}
	s.metrics.Rebuilds.Inc()
	s.log.Info("rebuilt the gate", "sale", slug, "entries", status.Seq)
	return s.cached.RefreshSale(ctx, slug)
}

// warmUp is the last step of rebuilding a gate. Redis may have lost accepted orders, and the new gate must not sell
// their units again. The sale's receipts still contain those orders, so warmUp records the receipts.
//
// A receipt can take up to [timing.GateWarmUp] to reach MySQL. So a gate stays in the phase WarmingUp for that long
// after it is built. If the argument "status" still shows that phase, more receipts may arrive, and warmUp does not
// open the gate. A later call to warmUp opens it.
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

// Repair repairs a sale's damaged rows in MySQL and rebuilds the sale's gate. Both steps take their data from the
// journal. Repair blocks until the gate accepts orders again, or until the sale is closed.
func (s *Syncer) Repair(ctx context.Context, slug string) error {
	if err := s.ledger.RepairRows(ctx, slug); err != nil {
		return err
	}
	// A waiting order gets no units while the order's MySQL row is damaged. RepairRows has just repaired such rows, so
	// ask a worker to check the waiting list again.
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
