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

// OverdueReceipts returns, for each sale that has receipts of at least that age, the last of those receipts.
func (r *Runner) OverdueReceipts(ctx context.Context, age time.Duration) ([]ledger.ReceiptName, error) {
	return r.ledger.OverdueReceipts(ctx, age)
}

// SalesWithOldReservations returns the live sales whose gates have a reservation of at least that age.
func (r *Runner) SalesWithOldReservations(ctx context.Context, age time.Duration) ([]string, error) {
	heads, err := r.ledger.LiveHeads(ctx)
	ctx, cancel := context.WithTimeout(ctx, timing.GateCheck)
	defer cancel()
	return r.gate.SalesWithOldReservations(ctx, ledger.SlugsOf(heads), age), err
}

// RecoverReservations is [Runner.RecordQueued] for reservations that seem forgotten. They may only seem so because the
// gate lacks their entries. While Redis refuses those entries, recording the same orders again would not help.
func (r *Runner) RecoverReservations(ctx context.Context, slug string, age time.Duration) error {
	current, err := r.ledger.Sale(ctx, slug)
	if err != nil {
		return err
	}
	if err := r.UpdateGate(ctx, slug, current.Head.Seq); err != nil {
		return err
	}
	return r.RecordQueued(ctx, slug, age)
}

// RecordQueued records every order that a sale's gate had reserved at least age ago. It records the sale's receipts
// first. What the gate still has after that never got a receipt, or has its receipt on the way.
func (r *Runner) RecordQueued(ctx context.Context, slug string, age time.Duration) error {
	view, err := r.gate.View(ctx, slug)
	if err != nil {
		r.gate.MarkDirtyIfDamaged(ctx, slug, err)
		return err
	}
	if err := r.RecordAllReceipts(ctx, slug); err != nil {
		return err
	}
	var damage error
	err = r.gate.VisitPending(ctx, slug, view.Now.Add(-age), func(page []gate.StoredOrder) error {
		for _, found := range page {
			damage = cmp.Or(damage, found.Damage)
		}
		_, err := r.RecordPending(ctx, slug, page)
		return err
	})
	r.gate.MarkDirtyIfDamaged(ctx, slug, cmp.Or(err, damage))
	return err
}

// RecordPending records reservations from a gate, and reports whether that was all of them. A reservation that cannot be
// read or recorded is logged, and holds nothing up.
func (r *Runner) RecordPending(ctx context.Context, slug string, pending []gate.StoredOrder) (all bool, err error) {
	orders := r.ReadableOrders(slug, pending)
	err = r.Record(ctx, slug, orders)
	if sale.CodeOf(err) == sale.Internal {
		r.log.Error("a reservation cannot be recorded", "sale", slug, "error", err)
		return false, nil
	}
	return len(orders) == len(pending), err
}

// ReadableOrders returns the orders that have no damage, and logs the others.
func (r *Runner) ReadableOrders(slug string, found []gate.StoredOrder) (orders []sale.Order) {
	for _, f := range found {
		if f.Damage != nil {
			r.log.Error("passing over a reservation", "sale", slug, "error", f.Damage)
			continue
		}
		orders = append(orders, f.Order)
	}
	return orders
}
