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

// The reads in this file are for operators, and do not use the cache.

// CountSuspendedSales returns the number of sales in which unpaid orders temporarily do not expire. An outage causes
// this state.
func (o *Office) CountSuspendedSales(ctx context.Context) (int, error) {
	sales, err := o.ledger.SalesWithUnpaidOrders(ctx)
	return len(slices.DeleteFunc(sales, func(s ledger.ScheduledSale) bool { return !s.ExpiryIsSuspended() })), err
}

// ScanOrders reads the sale's recorded orders in pages, and passes each page to the callback "visit". The orders come
// in the sequence in which they were recorded. A slow callback does not delay the sale.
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

// Activity contains a sale's recent order rate, and its counts of refused orders.
type Activity struct {
	ledger.OrderRate
	Refusals map[sale.Code]int64 // nil if Redis did not answer
}

// Activity returns how many orders a sale received in each second of the last two minutes. If the sale has ended, the
// two minutes end at the sale's last order. Activity also returns the counts of refused orders.
func (o *Office) Activity(ctx context.Context, slug string) (Activity, error) {
	rate, err := o.ledger.OrderRate(ctx, slug, 120)
	if err != nil {
		return Activity{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	refusals, err := o.gate.Refusals(ctx, slug)
	if err != nil {
		o.log.Warn("cannot read the sale's counts of refused orders from Redis", "sale", slug, "error", err)
	}
	return Activity{OrderRate: rate, Refusals: refusals}, nil
}

// Backlog returns how many accepted orders are not recorded yet, over all sales. It also returns the age of the oldest
// such order.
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
		total.OldestAge = max(total.OldestAge, view.OldestQueuedAge)
	}
	return total, nil
}

// GateLag counts, for each sale, the journal entries that its gate has not applied yet. It returns the highest count.
func (o *Office) GateLag(ctx context.Context, live []ledger.ListedSale) (entries int64) {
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
