package command

import (
	"cmp"
	"context"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

// RecordPending records reservations from a gate, and reports whether that was all of them. A reservation that cannot be
// read or recorded is logged, and holds nothing up.
func (s *Runner) RecordPending(ctx context.Context, slug string, pending []gate.StoredOrder) (all bool, err error) {
	orders := s.Readable(slug, pending)
	err = s.Record(ctx, slug, orders)
	if sale.CodeOf(err) == sale.Internal {
		s.log.Error("a reservation cannot be recorded", "sale", slug, "error", err)
		return false, nil
	}
	return len(orders) == len(pending), err
}

// Readable returns the orders that have no damage, and logs the others.
func (s *Runner) Readable(slug string, found []gate.StoredOrder) (orders []sale.Order) {
	for _, f := range found {
		if f.Damage != nil {
			s.log.Error("passing over a reservation", "sale", slug, "error", f.Damage)
			continue
		}
		orders = append(orders, f.Order)
	}
	return orders
}

// OverdueReceipts returns, for each sale that has receipts of at least that age, the last of those receipts.
func (s *Runner) OverdueReceipts(ctx context.Context, age time.Duration) ([]ledger.ReceiptName, error) {
	return s.ledger.OverdueReceipts(ctx, age)
}

// SalesWithOldReservations returns the live sales whose gates have a reservation of at least that age.
func (s *Runner) SalesWithOldReservations(ctx context.Context, age time.Duration) ([]string, error) {
	heads, err := s.ledger.LiveHeads(ctx)
	ctx, cancel := context.WithTimeout(ctx, timing.GateCheck)
	defer cancel()
	return s.gate.SalesWithOldReservations(ctx, ledger.SlugsOf(heads), age), err
}

// RecoverReservations is [Runner.RecordQueued] for reservations that seem forgotten. They may only seem so because the
// gate lacks their entries. While Redis refuses those entries, recording the same orders again would not help.
func (s *Runner) RecoverReservations(ctx context.Context, slug string, age time.Duration) error {
	current, err := s.ledger.Sale(ctx, slug)
	if err != nil {
		return err
	}
	if err := s.UpdateGate(ctx, slug, current.Head.Seq); err != nil {
		return err
	}
	return s.RecordQueued(ctx, slug, age)
}

// RecordQueued records every order that a sale's gate had reserved at least age ago. It records the sale's receipts
// first. What the gate still has after that never got a receipt, or has its receipt on the way.
func (s *Runner) RecordQueued(ctx context.Context, slug string, age time.Duration) error {
	view, err := s.gate.View(ctx, slug)
	if err != nil {
		s.gate.MarkDirtyIfDamaged(ctx, slug, err)
		return err
	}
	if err := s.RecordInbox(ctx, slug); err != nil {
		return err
	}
	var damage error
	err = s.gate.VisitPending(ctx, slug, view.Now.Add(-age), func(page []gate.StoredOrder) error {
		for _, found := range page {
			damage = cmp.Or(damage, found.Damage)
		}
		_, err := s.RecordPending(ctx, slug, page)
		return err
	})
	s.gate.MarkDirtyIfDamaged(ctx, slug, cmp.Or(err, damage))
	return err
}
