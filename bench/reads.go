package main

import (
	"time"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/servers"
)

const winners = 1000

// soldOut measures the throughput and CPU cost of the requests sent by the function `visit`. The sale has 12 items
// (shoe sizes), and the first item is sold out.
func soldOut(visit func(v *crowd.Visitor, n int, ids []string) error) func(*scenarioRun) (figures, error) {
	return func(s *scenarioRun) (figures, error) {
		if err := s.fill(definition(0, items(12, winners)), winners); err != nil {
			return nil, err
		}
		ids := orderIDs(winners)
		load := s.timedLoad(s.door.DoorURL)
		return s.rateAndCosts(load, func(v *crowd.Visitor, n int) error { return visit(v, n, ids) })
	}
}

// rateAndCosts runs a load test, and returns the visits per second and the CPU time per visit. A visit is one call of
// the function `visit`.
func (s *scenarioRun) rateAndCosts(load crowd.Load, visit func(v *crowd.Visitor, n int) error) (figures, error) {
	addCosts := s.measureCPU()
	r, err := load.Run(s.ctx, visit)
	if err != nil {
		return nil, err
	}
	result := figures{"rate": rate(r.Visits, r.Elapsed)}
	return result, addCosts(result, r.Visits)
}

// closedRefusals measures how many orders per second the door can refuse for a closed sale.
func closedRefusals(s *scenarioRun) (figures, error) {
	ending := definition(0, items(12, winners))
	ending.PaymentWindow = 0 // orders need no payment, so the sale can close without waiting for payments
	if err := s.fill(ending, winners); err != nil {
		return nil, err
	}
	if err := s.closeSale(ending.Slug); err != nil {
		return nil, err
	}
	r, err := s.timedLoad(s.door.DoorURL).Run(s.ctx, func(v *crowd.Visitor, n int) error {
		return want(v.Order(hotOrder(winners+n)), string(sale.SaleEnded))
	})
	return figures{"rate": rate(r.Visits, r.Elapsed)}, err
}

func refusal(v *crowd.Visitor, n int, _ []string) error {
	return want(v.Order(hotOrder(winners+n)), string(sale.SoldOut))
}

func poll(v *crowd.Visitor, n int, ids []string) error {
	return want(v.Poll(ids[n%len(ids)], servers.APIKey, 0), crowd.OK)
}

func page(v *crowd.Visitor, _ int, _ []string) error { return want(v.Browse("drop-0"), crowd.OK) }

func preflights(s *scenarioRun) (figures, error) {
	if err := s.start(); err != nil {
		return nil, err
	}
	load := s.timedLoad(s.door.DoorURL)
	load.Origin = storefront
	return s.rateAndCosts(load, func(v *crowd.Visitor, _ int) error { return want(v.Preflight(slug(0)), crowd.OK) })
}

// idle measures the CPU use of an idle worker. A webhook is configured, and the database contains 1,000 closed sales.
func idle(s *scenarioRun) (figures, error) {
	s.receiveEvents(func([]byte) {})
	past := make([]wire.NewSale, 1000)
	for i := range past {
		past[i] = definition(i, items(1, 1))
		past[i].EndsAt = wire.Time(time.Now().Add(-30 * time.Second))
	}
	if err := s.open(past...); err != nil {
		return nil, err
	}
	if err := s.await(`SELECT SUM(delivered) FROM sales`, len(past)); err != nil {
		return nil, err
	}
	time.Sleep(2 * time.Second)
	span := 2 * s.duration
	before := servers.CPU(s.worker.Pid())
	time.Sleep(span)
	spent := servers.CPU(s.worker.Pid()) - before
	return figures{"percent": 100 * spent.Seconds() / span.Seconds()}, nil
}
