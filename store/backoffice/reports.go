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
func (s *Office) CountSuspendedSales(ctx context.Context) (int, error) {
	sales, err := s.ledger.WithUnpaid(ctx)
	return len(slices.DeleteFunc(sales, func(s ledger.ScheduledSale) bool { return !s.ExpiryIsSuspended() })), err
}

// ScanOrders visits the orders that a sale has recorded so far, in their order and a page at a time. A slow
// visitor costs the sale nothing.
func (s *Office) ScanOrders(
	ctx context.Context, slug string, withWaiting bool, visit func(page []sale.Order) error,
) error {
	return s.ledger.Scan(ctx, slug, withWaiting, func(page []ledger.RecordedOrder) error {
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
func (s *Office) Activity(ctx context.Context, slug string) (Activity, error) {
	pace, err := s.ledger.OrderRate(ctx, slug, 120)
	if err != nil {
		return Activity{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	refusals, err := s.gate.Refusals(ctx, slug)
	if err != nil {
		s.log.Warn("showing a sale without its refusals", "sale", slug, "error", err)
	}
	return Activity{OrderRate: pace, Refusals: refusals}, nil
}

// Backlog returns the queued orders of all sales.
func (s *Office) Backlog(ctx context.Context) (total query.Backlog, err error) {
	slugs, err := s.gate.Registered(ctx)
	if err != nil {
		return query.Backlog{}, err
	}
	for _, slug := range slugs {
		view, err := s.gate.View(ctx, slug)
		if err != nil {
			return query.Backlog{}, err
		}
		total.Orders += view.Queued
		total.Waited = max(total.Waited, view.Waited)
	}
	return total, nil
}

// GateLag returns by how many entries the furthest of these sales' gates is behind its journal.
func (s *Office) GateLag(ctx context.Context, live []sale.Sale) (entries int64) {
	slugs := make([]string, len(live))
	for i := range live {
		slugs[i] = live[i].Slug
	}
	for i, health := range s.gate.Check(ctx, slugs) {
		entries = max(entries, live[i].Head.Seq-health.Seq)
	}
	return entries
}

// Audit checks that a sale's orders, counters, journal and gate agree, and returns a sentence for each problem.
func (s *Office) Audit(ctx context.Context, slug string) (problems []string, err error) {
	return audit.Run(ctx, s.ledger, s.gate, slug)
}
