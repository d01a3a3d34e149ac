package main

import (
	"fmt"
	"time"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/sale"
	"doorbuster/test/servers"
)

// hotOrders measures orders for one item, with the batches that they form and the
// memory that they take.
func hotOrders(s *stage) (figures, error) {
	if err := s.open(hotSale()); err != nil {
		return nil, err
	}
	found, err := s.commit(s.timed(s.door.DoorURL), hotOrder)
	if err != nil {
		return nil, err
	}
	found["script"], err = s.mean(s.door, "doorbuster_batch_size", `{stage="reserve"}`)
	if err != nil {
		return nil, err
	}
	if s.installation.Binary != s.released {
		found["receipt"], err = s.mean(s.door, "doorbuster_batch_size", `{stage="receipt"}`)
		if err != nil {
			return nil, err
		}
	}
	found["batch"], err = s.mean(s.worker, "doorbuster_batch_size", `{stage="commit"}`)
	if err != nil {
		return nil, err
	}
	lockSeconds, err := s.mean(s.worker, "doorbuster_transaction_seconds", "")
	if err != nil {
		return nil, err
	}
	found["lock"] = 1000 * lockSeconds

	found["bytes"], err = s.bytesPerOrder()
	return found, err
}

// loneOrder measures the time from a request on a quiet door until its poll
// shows the order recorded.
func loneOrder(s *stage) (figures, error) {
	if err := s.open(hotSale()); err != nil {
		return nil, err
	}
	var times []float64
	load := crowd.Load{Doors: []string{s.door.DoorURL}, Connections: 1, Visits: 40}
	_, err := load.Run(s.ctx, func(v *crowd.Visitor, n int) error {
		time.Sleep(time.Duration(20+n) * time.Millisecond) // out of step with the worker's polling
		start := time.Now()
		if err := want(v.Order(hotOrder(n)), crowd.Accepted); err != nil {
			return err
		}
		v.Poll(v.Field("id"), servers.APIKey, 5)
		if status := v.Field("status"); status != string(sale.Unpaid) {
			return fmt.Errorf("a lone order is %q", status)
		}
		times = append(times, millis(time.Since(start)))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return figures{"median": median(times)}, nil
}
