package main

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/internal/wire"
	"doorbuster/test/servers"
)

func payments(s *scenarioRun) (figures, error) {
	n := int(6000 * s.duration.Seconds())
	if err := s.fill(hotSale(), n); err != nil {
		return nil, err
	}
	r, err := countedLoad(s.door.DoorURL, n).Run(s.ctx, func(v *crowd.Visitor, n int) error {
		return want(v.Pay(orderID(n), servers.APIKey, "charge-"+hotOrder(n).Key), crowd.OK)
	})
	if err != nil {
		return nil, err
	}
	result := figures{"rate": rate(n, r.Elapsed)}
	return result, s.await(`SELECT COUNT(*) FROM orders WHERE status = 'confirmed'`, n)
}

// The expiry function measures how long it takes to expire 100,000 unpaid orders and put their units back on sale. At
// the start, the orders are past their payment deadline, but a long grace period keeps them from expiring. The function
// then sets the grace period to 0, so all the orders expire at once. Meanwhile, about 500 new orders arrive per second.
func expiry(s *scenarioRun) (figures, error) {
	const due = 100_000
	definition := hotSale()
	definition.PaymentWindow = 1
	definition.PaymentGrace = new(int64(3600))
	if err := s.fill(definition, due); err != nil {
		return nil, err
	}
	time.Sleep(time.Second)
	change := wire.SaleChange{PaymentWindow: new(int64(600)), PaymentGrace: new(int64(0))}
	if _, err := s.admin.ChangeSale(s.ctx, definition.Slug, change); err != nil {
		return nil, err
	}

	start := time.Now()
	flowing, stopFlow := context.WithCancel(s.ctx)
	var sending errgroup.Group
	var flow crowd.Report
	sending.Go(func() (err error) {
		flow, err = s.trickle(flowing, due)
		return err
	})
	_, err := s.admin.Await(s.ctx, definition.Slug, func(now wire.Sale) bool {
		return backOnSale(now, due) || time.Since(start) > waitTimeout
	})
	elapsed := time.Since(start)
	stopFlow()
	flowErr := sending.Wait()
	if err != nil {
		return nil, err
	}
	if flowErr != nil && !errors.Is(flowErr, context.Canceled) {
		return nil, flowErr
	}
	result := figures{"seconds": elapsed.Seconds(), "flow": rate(flow.Visits, flow.Elapsed)}
	return result, s.await(created, due+flow.Visits)
}

// The trickle method sends about 500 orders per second until ctx ends. The argument `existing` is the number of orders
// that the sale already has.
func (s *scenarioRun) trickle(ctx context.Context, existing int) (crowd.Report, error) {
	load := crowd.Load{Doors: []string{s.door.DoorURL}, Connections: 10, Visits: 100_000}
	order := accepted(hotOrdersAfter(existing))
	return load.Run(ctx, func(v *crowd.Visitor, n int) error {
		time.Sleep(15 * time.Millisecond)
		return order(v, n)
	})
}

// backOnSale reports whether the given number of orders has expired in the ledger, and the gate has put their units
// back on sale. The check allows a small difference between the ledger's and the gate's unit counts, because new orders
// arrive between reading one count and reading the other.
func backOnSale(s wire.Sale, expired int64) bool {
	item := s.Items[0]
	heldOnlyInGate := item.Stock - item.Available - item.Unpaid - s.Queued
	return s.Totals.Expired == expired && heldOnlyInGate < 1000
}
