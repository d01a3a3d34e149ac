package main

import (
	"context"
	"fmt"
	"time"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/sale"
	"doorbuster/test/servers"
)

// hotOrders measures the throughput of orders that are all for the same item. It also reports the average size of the
// door's and the worker's batches, and how much Redis memory one order needs.
func hotOrders(s *scenarioRun) (figures, error) {
	if err := s.open(hotSale()); err != nil {
		return nil, err
	}
	result, err := s.commitOrders(s.timedLoad(s.door.DoorURL), hotOrder)
	if err != nil {
		return nil, err
	}
	result["script"], err = s.mean(s.door, "doorbuster_batch_size", `{stage="reserve"}`)
	if err != nil {
		return nil, err
	}
	result["receipt"], err = s.mean(s.door, "doorbuster_batch_size", `{stage="receipt"}`)
	if err != nil {
		return nil, err
	}
	result["batch"], err = s.mean(s.worker, "doorbuster_batch_size", `{stage="commit"}`)
	if err != nil {
		return nil, err
	}
	lockSeconds, err := s.mean(s.worker, "doorbuster_transaction_seconds", "")
	if err != nil {
		return nil, err
	}
	result["lock"] = 1000 * lockSeconds

	result["bytes"], err = s.bytesPerOrder()
	return result, err
}

// ordersOn measures the throughput of orders from a backend that uses only a few connections.
func ordersOn(connections int) func(*scenarioRun) (figures, error) {
	return func(s *scenarioRun) (figures, error) {
		if err := s.open(hotSale()); err != nil {
			return nil, err
		}
		load := s.timedLoad(s.door.DoorURL)
		load.Connections = connections
		return s.commitOrders(load, hotOrder)
	}
}

// loneOrder measures the time from sending an order until a poll shows that the order is recorded. The server has no
// other load.
func loneOrder(s *scenarioRun) (figures, error) {
	if err := s.open(hotSale()); err != nil {
		return nil, err
	}
	times, err := s.timeLoneOrders(s.ctx, slug(0), 40)
	if err != nil {
		return nil, err
	}
	return figures{"median": median(times)}, nil
}

// timeLoneOrders sends orders to a sale one at a time. For each order, it returns the time from sending the order until
// the order is recorded, in milliseconds.
func (s *scenarioRun) timeLoneOrders(ctx context.Context, slug string, orders int) (times []float64, err error) {
	load := crowd.Load{Doors: []string{s.door.DoorURL}, Connections: 1, Visits: orders}
	_, err = load.Run(ctx, func(v *crowd.Visitor, n int) error {
		// The worker polls for work. Vary the pause, so that orders arrive at different times between two polls.
		time.Sleep(time.Duration(20+n%40) * time.Millisecond)
		order := hotOrder(n)
		order.Sale = slug
		start := time.Now()
		if err := want(v.Order(order), crowd.Accepted); err != nil {
			return err
		}
		v.Poll(v.Field("id"), servers.APIKey, 20)
		if status := v.Field("status"); status != string(sale.Unpaid) {
			return fmt.Errorf("a single order has the status %q, want unpaid", status)
		}
		times = append(times, millis(time.Since(start)))
		return nil
	})
	return times, err
}
