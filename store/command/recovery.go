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

// OverdueReceipts finds the receipts that have existed for at least the given age, and returns the newest such receipt
// of each sale.
func (r *Runner) OverdueReceipts(ctx context.Context, age time.Duration) ([]ledger.ReceiptName, error) {
	return r.ledger.OverdueReceipts(ctx, age)
}

// SalesWithOldReservations returns the slugs of the sales whose gates contain a reservation of at least the given age.
// A reservation is an order that the gate has accepted and that is not in the ledger yet. Closed sales are ignored.
func (r *Runner) SalesWithOldReservations(ctx context.Context, age time.Duration) ([]string, error) {
	heads, err := r.ledger.LiveHeads(ctx)
	ctx, cancel := context.WithTimeout(ctx, timing.GateCheck)
	defer cancel()
	return r.gate.SalesWithOldReservations(ctx, ledger.SlugsOf(heads), age), err
}

// RecoverReservations finds the orders that the sale's gate has accepted and that are not in the ledger yet. It records
// the orders that have reached the given age.
//
// A gate that is behind the journal may also list orders that are already recorded. Recording them again would be
// wasted work. So RecoverReservations first applies the missing journal entries to the gate, and stops if this fails.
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

// RecordQueued writes orders that the gate has accepted into the ledger. First it records all orders from the sale's
// receipts. Then it reads the remaining unrecorded orders from the gate, and records the orders that have reached the
// given age. This second step is needed because an order's receipt may be late, or may never have been written.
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

// RecordPending writes orders that were read from a gate into the ledger, and reports whether it wrote all of them. It
// logs and skips any order that cannot be decoded or written.
func (r *Runner) RecordPending(ctx context.Context, slug string, pending []gate.StoredOrder) (all bool, err error) {
	orders := r.ReadableOrders(slug, pending)
	err = r.Record(ctx, slug, orders)
	if sale.CodeOf(err) == sale.Internal {
		r.log.Error("a reservation cannot be recorded", "sale", slug, "error", err)
		return false, nil
	}
	return len(orders) == len(pending), err
}

// ReadableOrders returns the orders that could be decoded. It logs an error for each damaged order.
func (r *Runner) ReadableOrders(slug string, found []gate.StoredOrder) (orders []sale.Order) {
	for _, f := range found {
		if f.Damage != nil {
			r.log.Error("skipping a reservation that cannot be read", "sale", slug, "error", f.Damage)
			continue
		}
		orders = append(orders, f.Order)
	}
	return orders
}
