package main

import (
	"fmt"
	"strconv"
	"time"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/sale"
	"doorbuster/test/servers"
)

const connections = 256

// timedLoad returns the usual load: every connection busy for the set time.
func (s *scenarioRun) timedLoad(url string) crowd.Load {
	const bound = 5_000_000
	return crowd.Load{Doors: []string{url}, Connections: connections, Visits: bound, Duration: s.duration}
}

// countedLoad returns a load of so many visits, however long they take.
func countedLoad(url string, visits int) crowd.Load {
	return crowd.Load{Doors: []string{url}, Connections: connections, Visits: visits}
}

// hotOrder is request n of a load in which each has a new buyer and key. Buyers
// do not arrive in the order of their names.
func hotOrder(n int) crowd.Order {
	const scatter = 2654435761 // odd, so that no two numbers give the same product
	number := strconv.FormatUint(uint64(uint32(n)*scatter), 10)
	return crowd.Order{
		Sale:   "drop-0",
		SKU:    "size-0",
		Key:    "key-" + number,
		Bearer: servers.APIKey,
		Buyer:  "buyer-" + number,
	}
}

// hotOrdersAfter returns the orders of a load that follows n others.
func hotOrdersAfter(n int) func(int) crowd.Order {
	return func(i int) crowd.Order { return hotOrder(n + i) }
}

// orderID returns the id that the door gives hotOrder(n).
func orderID(n int) string {
	o := hotOrder(n)
	return string(sale.NewOrderID(o.Sale, o.Buyer, o.Key))
}

// accepted is the visit that sends an order, which must be accepted. Like any
// client, it tries again when the backlog is full.
func accepted(order func(n int) crowd.Order) func(*crowd.Visitor, int) error {
	return func(v *crowd.Visitor, n int) error {
		answer := v.Order(order(n))
		for tries := 0; answer == string(sale.Busy) && tries < 600; tries++ {
			time.Sleep(100 * time.Millisecond)
			answer = v.Order(order(n))
		}
		return want(answer, crowd.Accepted)
	}
}

// want fails unless a visit got that answer.
func want(got, wanted string) error {
	if got != wanted {
		return fmt.Errorf("a request was answered %s, not %s", got, wanted)
	}
	return nil
}

// Queries for one number.
const (
	created           = `SELECT SUM(unpaid + confirmed + expired + cancelled) FROM sales`
	recorded          = `SELECT SUM(waiting + unpaid + confirmed + expired + cancelled) FROM sales`
	orderRows         = `SELECT COUNT(*) FROM orders`
	failureRows       = `SELECT COUNT(*) FROM failures`
	unitsWithoutOrder = `SELECT (SELECT SUM(unpaid + confirmed) FROM items) -
		(SELECT COALESCE(SUM(quantity), 0) FROM orders WHERE status IN ('unpaid', 'confirmed'))`
)

// commitOrders sends a load of orders and waits until MySQL has them all. It then
// checks that rows, counters and accepted requests agree.
func (s *scenarioRun) commitOrders(load crowd.Load, order func(n int) crowd.Order) (figures, error) {
	before, err := s.count(recorded)
	if err != nil {
		return nil, err
	}
	addCosts := s.measureCPU()
	start := time.Now()
	r, err := load.Run(s.ctx, accepted(order))
	if err != nil {
		return nil, err
	}
	if err := s.await(recorded, before+r.Visits); err != nil {
		return nil, err
	}
	result := commitFigures(r, time.Since(start))
	if err := addCosts(result, r.Visits); err != nil {
		return nil, err
	}
	return result, s.checkLedger(before + r.Visits)
}

// checkLedger fails unless there are that many orders, no failures, and counters that match.
func (s *scenarioRun) checkLedger(orders int) error {
	const rows = `SELECT (` + orderRows + `) + (SELECT COUNT(*) FROM waiting_orders)`
	if err := s.await(rows, orders); err != nil {
		return err
	}
	if err := s.await(failureRows, 0); err != nil {
		return err
	}
	return s.await(unitsWithoutOrder, 0)
}

// commitFigures returns the figures of a load whose orders took that long to reach MySQL.
func commitFigures(r crowd.Report, elapsed time.Duration) figures {
	return figures{"rate": rate(r.Visits, elapsed), "p99": millis(r.Latency(crowd.Ordering, 0.99))}
}

func rate(n int, d time.Duration) float64 { return float64(n) / d.Seconds() }

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }
