package main

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"doorbuster/internal/client"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// The scenario "million" creates a sale with 5,000 items and 1,000,000 orders. It then measures the speed of the
// export, the admin API, a gate rebuild and new orders.
func million(s *scenarioRun) (figures, error) {
	const orders = 1_000_000
	if err := s.fill(definition(0, items(sale.MaxItems, sale.MaxStock)), orders); err != nil {
		return nil, err
	}
	result, err := s.export(orders)
	if err != nil {
		return nil, err
	}
	reads := map[string][]string{
		"console": consolePaths(),
		"audit":   {client.Path("sales", slug(0), "audit")},
		"search": {
			"/v1/orders?buyer=" + hotOrder(orders/2).Buyer,
			"/v1/orders?reference=none",
			"/v1/orders/" + orderID(orders/3),
		},
	}
	for name, paths := range reads {
		elapsed, err := s.timeReads(paths)
		if err != nil {
			return nil, err
		}
		result[name] = millis(elapsed)
	}
	if result["list"], err = s.slowestOrderPage(); err != nil {
		return nil, err
	}
	result["audit"] /= 1000 // the audit's time is reported in seconds

	result["rebuild"], err = s.rebuild(orders)
	if err != nil {
		return nil, err
	}
	more, err := s.commitOrders(s.timedLoad(s.door.DoorURL), hotOrdersAfter(orders))
	if err != nil {
		return nil, err
	}
	result["rate"] = more["rate"]
	return result, nil
}

// slowestOrderPage reads the first pages of the sale's order list with several filters. It returns how many
// milliseconds the slowest page took.
func (s *scenarioRun) slowestOrderPage() (float64, error) {
	const pages = 20
	var slowest time.Duration
	for _, filter := range []string{"", "status=unpaid", "status=cancelled", "sku=" + sku(0), "sku=" + sku(1)} {
		var page wire.Orders
		for range pages {
			path := client.Path("sales", slug(0), "orders") + "?" + filter + "&after=" + page.Next
			start := time.Now()
			var err error
			if page, err = client.Get[wire.Orders](s.ctx, s.admin, path); err != nil {
				return 0, err
			}
			slowest = max(slowest, time.Since(start))
		}
	}
	return millis(slowest), nil
}

// timeReads sends a request for each path to the admin listener, one after another, and returns the total time.
// timeReads returns an error if a response is an audit report that contains a problem.
func (s *scenarioRun) timeReads(paths []string) (time.Duration, error) {
	start := time.Now()
	for _, path := range paths {
		answer, err := s.read(s.door, path)
		if err != nil || bytes.Contains(answer, []byte(`"ok":false`)) {
			return 0, errors.Join(err, fmt.Errorf("%s: %.500s", path, answer))
		}
	}
	return time.Since(start), nil
}

func rebuildSmall(s *scenarioRun) (figures, error) {
	const orders = 100_000
	if err := s.fill(hotSale(), orders); err != nil {
		return nil, err
	}
	seconds, err := s.rebuild(orders)
	return figures{"seconds": seconds}, err
}

// The rebuild method deletes all data in Redis, and waits until the gate accepts orders again. The result is how many
// seconds a worker needed to copy the sale's whole journal into the new gate.
func (s *scenarioRun) rebuild(orders int64) (float64, error) {
	var id string
	if err := s.db.GetContext(s.ctx, &id, `SELECT id FROM installation`); err != nil {
		return 0, err
	}
	keyPrefix := "doorbuster:{" + id + ":" + slug(0) + "}:gate:"
	redis := s.redis.Client
	if err := redis.FlushAll(s.ctx).Err(); err != nil {
		return 0, err
	}
	wiped := time.Now()
	start := wiped
	var took time.Duration
	for time.Since(wiped) < waitTimeout {
		state := redis.HGet(s.ctx, keyPrefix+"meta", "state").Val()
		if state == "" { // no worker has started the rebuild yet
			start = time.Now()
		}
		if took == 0 && (state == "settling" || state == "ready") {
			took = time.Since(start)
		}
		if state == "ready" {
			if have := redis.HLen(s.ctx, keyPrefix+"orders").Val(); have != orders {
				return 0, fmt.Errorf("the rebuilt gate has %d orders, not %d", have, orders)
			}
			return took.Seconds(), nil
		}
		time.Sleep(10 * time.Millisecond)
	}
	return 0, fmt.Errorf("a gate of %d orders was not rebuilt", orders)
}
