package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/sync/errgroup"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/sale"
)

const (
	kitVisitors = 40_000
	// kitPollers is how many of the waiting visitors keep a long poll open. One machine's usual limit on open files has
	// no room for all visitors.
	kitPollers = 12_000
	// kitRefresh is the average time after which the kit reads the sale's page again.
	kitRefresh = 4500 * time.Millisecond
	kitPage    = "/v1/sales/drop-0"
)

// realDrop measures a sale with a waiting list and a webhook, in which 40,000 visitors want 600 units. Each visitor has
// an ES256 token, and sends the requests that the kit sends from a page on another origin.
func realDrop(s *scenarioRun) (figures, error) {
	const units = 600
	tokens, err := s.signTokens(jwt.SigningMethodES256, kitVisitors)
	if err != nil {
		return nil, err
	}
	var events atomic.Int64
	s.receiveEvents(func(body []byte) { events.Add(int64(bytes.Count(body, []byte(`"type":"order.`)))) })
	drop := definition(0, items(dropSizes, units/dropSizes))
	drop.WaitingList = true
	if err := s.open(drop); err != nil {
		return nil, err
	}
	k := &kitCrowd{url: s.door.DoorURL, tokens: tokens, price: drop.Items[0].Price}
	k.waiting = make(chan int, kitVisitors)
	ctx, stop := context.WithCancel(s.ctx)
	var background errgroup.Group
	background.Go(func() error { return k.keepSending(ctx, 64, 5_000_000, k.refreshPage(time.Now())) })
	background.Go(func() error { return k.keepSending(ctx, kitPollers, kitPollers, k.keepPolling(ctx)) })
	result, err := s.measureRealDrop(k)
	stop()
	s.door.Kill() // this ends the long polls
	if err = errors.Join(err, background.Wait()); err != nil {
		return nil, err
	}
	if events.Load() != kitVisitors {
		return nil, fmt.Errorf("the webhook has received %d events, want %d", events.Load(), kitVisitors)
	}
	return result, errors.Join(s.await(orderRows, units), s.checkLedger(kitVisitors))
}

func (s *scenarioRun) measureRealDrop(k *kitCrowd) (figures, error) {
	addCosts := s.measureCPU()
	start := time.Now()
	r, err := k.load(2000, kitVisitors).Run(s.ctx, k.visit)
	if err != nil {
		return nil, err
	}
	if err := s.await(`SELECT SUM(delivered) FROM sales`, 1); err != nil {
		return nil, err
	}
	result := figures{"answered": r.Elapsed.Seconds(), "delivered": time.Since(start).Seconds()}
	return result, addCosts(result, kitVisitors)
}

// kitCrowd simulates the visitors of a page that has the kit.
type kitCrowd struct {
	url     string
	tokens  []string
	price   int64
	waiting chan int // the numbers of the visitors who have seen that they are on the waiting list
}

func (k *kitCrowd) load(conns, visits int) crowd.Load {
	return crowd.Load{Doors: []string{k.url}, Connections: conns, Visits: visits, Origin: storefront}
}

// visit sends one visitor's requests, from loading the kit until the visitor has seen the recorded order.
func (k *kitCrowd) visit(v *crowd.Visitor, n int) error {
	token := k.tokens[n]
	order := hotOrder(n).WithToken(token)
	const lines = `"lines":[{"sku":%q,"quantity":1,"expected_price_minor":%d}]`
	order.Fields = fmt.Sprintf(lines, sku(n%dropSizes), k.price)
	err := errors.Join(
		want(v.Get("/kit/doorbuster.js", ""), crowd.OK),
		want(v.Get(kitPage, ""), crowd.OK),
		want(v.Get("/v1/time", ""), crowd.OK),
		want(v.Preflight(slug(0)), crowd.OK),
		want(ownList(v, "", token), crowd.OK),
		// The kit reads the clock and the list again just before the start.
		want(v.Get("/v1/time", ""), crowd.OK),
		want(ownList(v, "", token), crowd.OK),
		accepted(func(int) crowd.Order { return order })(v, n),
		want(v.PreflightPoll(pollOf(n, 1)), crowd.OK),
	)
	for status := sale.Queued; err == nil && status == sale.Queued; status = sale.Status(v.Field("status")) {
		err = want(v.Poll(pollOf(n, 1), token, int(longestPoll.Seconds())), crowd.OK)
	}
	if err == nil && v.Field("status") == string(sale.Waiting) {
		k.waiting <- n
		return nil
	}
	return cmp.Or(err, want(v.Field("status"), string(sale.Unpaid)))
}

// pollOf returns the ID of a visitor's order, with the query that the kit sends to wait for the next version.
func pollOf(n, version int) string { return fmt.Sprintf("%s?after=%d&tab=a1b2c3", orderID(n), version) }

// keepSending runs a load until ctx ends. Requests that fail after ctx has ended are ignored.
func (k *kitCrowd) keepSending(ctx context.Context, conns, visits int, visit func(*crowd.Visitor, int) error) error {
	if _, err := k.load(conns, visits).Run(ctx, visit); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// refreshPage reads the sale's page at the rate of all visitors together.
func (*kitCrowd) refreshPage(start time.Time) func(*crowd.Visitor, int) error {
	return func(v *crowd.Visitor, n int) error {
		time.Sleep(time.Until(start.Add(time.Duration(n) * kitRefresh / kitVisitors)))
		return want(v.Get(kitPage, ""), crowd.OK)
	}
}

// keepPolling takes over one visitor who is on the waiting list, and renews that visitor's long poll until ctx ends.
func (k *kitCrowd) keepPolling(ctx context.Context) func(*crowd.Visitor, int) error {
	return func(v *crowd.Visitor, _ int) error {
		select {
		case <-ctx.Done():
			return nil
		case n := <-k.waiting:
			err := want(v.PreflightPoll(pollOf(n, 2)), crowd.OK)
			for err == nil {
				err = want(v.Poll(pollOf(n, 2), k.tokens[n], int(longestPoll.Seconds())), crowd.OK)
			}
			return err
		}
	}
}
