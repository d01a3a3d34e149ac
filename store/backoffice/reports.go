package backoffice

import (
	"context"
	"slices"
	"time"

	"doorbuster/sale"
	"doorbuster/store/audit"
	"doorbuster/store/ledger"
	"doorbuster/store/query"
)

// These reads are for operators. None is cached.

// CountSuspendedSales returns in how many sales an outage keeps unpaid orders from expiring.
func (o *Office) CountSuspendedSales(ctx context.Context) (int, error) {
	sales, err := o.ledger.WithUnpaid(ctx)
	return len(slices.DeleteFunc(sales, func(s ledger.ScheduledSale) bool { return !s.ExpiryIsSuspended() })), err
}

// ScanOrders visits the orders that a sale has recorded so far, in their order and a page at a time. A slow
// visitor costs the sale nothing.
func (o *Office) ScanOrders(
	ctx context.Context, slug string, withWaiting bool, visit func(page []sale.Order) error,
) error {
	return o.ledger.Scan(ctx, slug, withWaiting, func(page []ledger.RecordedOrder) error {
		orders, err := ledger.PlainOrders(page)
		if err != nil {
			return err
		}
		return visit(orders)
	})
}

// Activity is how a sale is going.
type Activity struct {
	ledger.OrderRate
	Refusals map[sale.Code]int64 // nil if Redis did not answer
}

// Activity returns a sale's orders in each of two minutes' seconds, and its refusals.
func (o *Office) Activity(ctx context.Context, slug string) (Activity, error) {
	rate, err := o.ledger.OrderRate(ctx, slug, 120)
	if err != nil {
		return Activity{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	refusals, err := o.gate.Refusals(ctx, slug)
	if err != nil {
		o.log.Warn("showing a sale without its refusals", "sale", slug, "error", err)
	}
	return Activity{OrderRate: rate, Refusals: refusals}, nil
}

// Backlog returns the queued orders of all sales.
func (o *Office) Backlog(ctx context.Context) (total query.Backlog, err error) {
	slugs, err := o.gate.Registered(ctx)
	if err != nil {
		return query.Backlog{}, err
	}
	for _, slug := range slugs {
		view, err := o.gate.View(ctx, slug)
		if err != nil {
			return query.Backlog{}, err
		}
		total.Orders += view.Queued
		total.Waited = max(total.Waited, view.Waited)
	}
	return total, nil
}

// GateLag returns by how many entries the furthest of these sales' gates is behind its journal.
func (o *Office) GateLag(ctx context.Context, live []sale.Sale) (entries int64) {
	slugs := make([]string, len(live))
	for i := range live {
		slugs[i] = live[i].Slug
	}
	for i, health := range o.gate.Check(ctx, slugs) {
		entries = max(entries, live[i].Head.Seq-health.Seq)
	}
	return entries
}

// Audit checks that a sale's orders, counters, journal and gate agree, and returns a sentence for each problem.
func (o *Office) Audit(ctx context.Context, slug string) (problems []string, err error) {
	return audit.Run(ctx, o.ledger, o.gate, slug)
}
