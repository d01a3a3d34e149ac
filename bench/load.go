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

// timedLoad returns a load that keeps every connection busy for the time given with the flag -duration.
func (s *scenarioRun) timedLoad(url string) crowd.Load {
	const bound = 5_000_000
	return crowd.Load{Doors: []string{url}, Connections: connections, Visits: bound, Duration: s.duration}
}

// countedLoad returns a load with no time limit and a fixed number of visits. Each visit is one simulated buyer.
func countedLoad(url string, visits int) crowd.Load {
	return crowd.Load{Doors: []string{url}, Connections: connections, Visits: visits}
}

// hotOrder builds the n-th order of a load test. Every order is for the first item of the first sale, and has its own
// buyer and idempotency key. The number in the buyer's name is scrambled, so that the names do not arrive sorted.
func hotOrder(n int) crowd.Order {
	const scatter = 2654435761 // multiplying by an odd number gives each n a different 32-bit result
	number := strconv.FormatUint(uint64(uint32(n)*scatter), 10)
	return crowd.Order{
		Sale:   "drop-0",
		SKU:    "size-0",
		Key:    "key-" + number,
		Bearer: servers.APIKey,
		Buyer:  "buyer-" + number,
	}
}

// hotOrdersAfter returns a function that builds the orders of a load test, starting at order number n. Call
// hotOrdersAfter when an earlier load test has already sent the first n orders.
func hotOrdersAfter(n int) func(int) crowd.Order {
	return func(i int) crowd.Order { return hotOrder(n + i) }
}

// orderID returns the ID that the door assigns to the order hotOrder(n).
func orderID(n int) string {
	o := hotOrder(n)
	return string(sale.NewOrderID(o.Sale, o.Buyer, o.Key))
}

// orderIDs returns the IDs of the first n orders.
func orderIDs(n int) []string {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = orderID(i)
	}
	return ids
}

// The result of `accepted` is a function that sends an order, and fails unless the door accepts the order. Like a real
// client, that function retries when the door responds with "busy".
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

// The function `want` returns an error if `got` differs from `wanted`.
func want(got, wanted string) error {
	if got != wanted {
		return fmt.Errorf("a request got the response %s, want %s", got, wanted)
	}
	return nil
}

// Each of these queries returns a single number.
const (
	created           = `SELECT SUM(unpaid + confirmed + expired + cancelled) FROM sales`
	recorded          = `SELECT SUM(waiting + unpaid + confirmed + expired + cancelled) FROM sales`
	orderRows         = `SELECT COUNT(*) FROM orders`
	failureRows       = `SELECT COUNT(*) FROM failures`
	unitsWithoutOrder = `SELECT (SELECT SUM(unpaid + confirmed) FROM items) -
		(SELECT COALESCE(SUM(quantity), 0) FROM orders WHERE status IN ('unpaid', 'confirmed'))`
)

// commitOrders runs a load test that sends orders, and waits until MySQL has committed them all. commitOrders then
// checks that the order rows and the stock counters in MySQL match the number of accepted requests.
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

// checkLedger checks that MySQL has exactly the given number of orders, that no order has failed, and that the stock
// counters match the orders.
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

// commitFigures returns the throughput and p99 latency of a load test. The argument elapsed is the time from the start
// of the test until MySQL had committed all of the test's orders.
func commitFigures(r crowd.Report, elapsed time.Duration) figures {
	return figures{"rate": rate(r.Visits, elapsed), "p99": millis(r.Latency(crowd.Ordering, 0.99))}
}

func rate(n int, d time.Duration) float64 { return float64(n) / d.Seconds() }

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }
