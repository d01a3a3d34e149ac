package main

import (
	"errors"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/sale"
)

// realDrop measures a sale with a waiting list and a webhook, in which 40,000 visitors want 600 units. Each visitor has
// an ES256 token, and sends the requests that the kit sends from a page on another origin.
func realDrop(s *scenarioRun) (figures, error) {
	const visitors, units = 40_000, 600
	tokens, err := s.signTokens(jwt.SigningMethodES256, visitors)
	if err != nil {
		return nil, err
	}
	s.receiveEvents(func() {})
	drop := definition(0, items(dropSizes, units/dropSizes))
	drop.WaitingList = true
	if err := s.open(drop); err != nil {
		return nil, err
	}
	load := countedLoad(s.door.DoorURL, visitors)
	load.Origin, load.Connections = storefront, 2000
	addCosts := s.measureCPU()
	start := time.Now()
	r, err := load.Run(s.ctx, func(v *crowd.Visitor, n int) error { return visitWithKit(v, n, tokens[n]) })
	if err != nil {
		return nil, err
	}
	result := figures{"answered": r.Elapsed.Seconds(), "rate": rate(visitors, r.Elapsed)}
	if err := s.await(`SELECT SUM(delivered) FROM sales`, 1); err != nil {
		return nil, err
	}
	result["delivered"] = time.Since(start).Seconds()
	return result, errors.Join(addCosts(result, visitors), s.await(orderRows, units), s.checkLedger(visitors))
}

// visitWithKit sends one visitor's requests, from loading the kit until the visitor's order is recorded.
func visitWithKit(v *crowd.Visitor, n int, token string) error {
	err := errors.Join(
		want(v.Get("/kit/doorbuster.js", ""), crowd.OK),
		want(v.Browse(slug(0)), crowd.OK),
		want(v.Get("/v1/time", ""), crowd.OK),
		want(v.Preflight(slug(0)), crowd.OK),
		want(ownList(v, "", token), crowd.OK),
		// The kit reads the clock and the list again just before the start, and keeps reading the sale's page.
		want(v.Get("/v1/time", ""), crowd.OK),
		want(ownList(v, "", token), crowd.OK),
		want(v.Browse(slug(0)), crowd.OK),
		accepted(func(n int) crowd.Order { return drawEntry(n).WithToken(token) })(v, n),
	)
	id := v.Field("id")
	for err == nil && v.Field("status") == string(sale.Queued) {
		// Each long poll has its own URL, so it needs its own preflight.
		err = errors.Join(want(v.Preflight(slug(0)), crowd.OK), want(v.Poll(id, token, 25), crowd.OK))
	}
	return err
}
