package store

import (
	"context"
	"slices"
	"time"

	"doorbuster/sale"
	"doorbuster/store/audit"
	"doorbuster/store/ledger"
)

// These reads are for operators. None is cached.

// Sale returns one sale's summary.
func (s *Store) Sale(ctx context.Context, slug string) (sale.Sale, error) {
	return s.ledger.Sale(ctx, slug)
}

// Sales returns the shop's sales, newest first. Rehearsals are not among them.
func (s *Store) Sales(ctx context.Context) ([]sale.Sale, error) { return s.ledger.Sales(ctx) }

// LiveSales returns the sales that are not closed.
func (s *Store) LiveSales(ctx context.Context) ([]sale.Sale, error) { return s.ledger.LiveSales(ctx) }

// CountSuspendedSales returns in how many sales an outage keeps unpaid orders from expiring.
func (s *Store) CountSuspendedSales(ctx context.Context) (int, error) {
	sales, err := s.ledger.WithUnpaid(ctx)
	return len(slices.DeleteFunc(sales, func(s ledger.ScheduledSale) bool { return !s.ExpiryIsSuspended() })), err
}

// Catalogue returns a sale with its items, as the ledger has them.
func (s *Store) Catalogue(ctx context.Context, slug string) (sale.Catalogue, error) {
	return s.ledger.Catalogue(ctx, slug)
}

// ScanOrders visits the orders that a sale has recorded so far, in their order and a page at a time. A slow
// visitor costs the sale nothing.
func (s *Store) ScanOrders(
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

// Log returns some of a sale's entries before that one which belong in the admin log, newest first.
func (s *Store) Log(ctx context.Context, slug string, before int64) ([]sale.Entry, error) {
	return s.ledger.Log(ctx, slug, before)
}

// IsBlocked reports whether a buyer is, in that sale.
func (s *Store) IsBlocked(ctx context.Context, slug, buyer string) (bool, error) {
	return s.ledger.IsBlocked(ctx, slug, buyer)
}

// WithRefundsDue returns a sale's first orders that have a payment which is due back.
func (s *Store) WithRefundsDue(ctx context.Context, slug string, limit int) ([]sale.Order, error) {
	return s.ledger.WithRefundsDue(ctx, slug, limit)
}

// Blocked returns the first thousand of a sale's blocked buyers.
func (s *Store) Blocked(ctx context.Context, slug string) ([]string, error) {
	return s.ledger.Blocked(ctx, slug)
}

// Activity is how a sale is going.
type Activity struct {
	ledger.OrderRate
	Refusals map[sale.Code]int64 // nil if Redis did not answer
}

// Activity returns a sale's orders in each of two minutes' seconds, and its refusals.
func (s *Store) Activity(ctx context.Context, slug string) (Activity, error) {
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

// Backlog is orders that wait to be recorded.
type Backlog struct {
	Orders int64
	Waited time.Duration // by the oldest
}

// Backlog returns the queued orders of all sales.
func (s *Store) Backlog(ctx context.Context) (total Backlog, err error) {
	slugs, err := s.gate.Registered(ctx)
	if err != nil {
		return Backlog{}, err
	}
	for _, slug := range slugs {
		view, err := s.gate.View(ctx, slug)
		if err != nil {
			return Backlog{}, err
		}
		total.Orders += view.Queued
		total.Waited = max(total.Waited, view.Waited)
	}
	return total, nil
}

// GateLag returns by how many entries the furthest of these sales' gates is behind its journal.
func (s *Store) GateLag(ctx context.Context, live []sale.Sale) (entries int64) {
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
func (s *Store) Audit(ctx context.Context, slug string) (problems []string, err error) {
	return audit.Run(ctx, s.ledger, s.gate, slug)
}
