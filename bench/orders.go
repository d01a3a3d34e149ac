package main

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/servers"
)

func items(n int, stock int64) []wire.NewItem {
	list := make([]wire.NewItem, n)
	for i := range list {
		list[i] = wire.NewItem{SKU: sku(i), Price: 12900, Stock: stock}
	}
	return list
}

func sku(i int) string  { return "size-" + strconv.Itoa(i) }
func slug(i int) string { return "drop-" + strconv.Itoa(i) }

// definition is a sale as shops hold them: one unit for each buyer, and ten
// minutes to pay.
func definition(n int, items []wire.NewItem) wire.NewSale {
	return wire.NewSale{
		Slug: slug(n), Currency: "EUR", StartsAt: wire.Time(time.Now().Add(-time.Minute)), EndsAt: wire.Time(time.Now().Add(time.Hour)),
		LimitPerBuyer: 1, PaymentWindow: 600, Items: items,
	}
}

// open starts the product, unless it runs already, and creates the sales.
func (s *stage) open(sales ...wire.NewSale) (err error) {
	if s.door == nil {
		err = s.start()
	}
	for i := 0; i < len(sales) && err == nil; i++ {
		_, err = s.admin.CreateSale(s.ctx, sales[i])
	}
	return err
}

func hotSale() wire.NewSale { return definition(0, items(1, sale.MaxStock)) }

// hotOrder is request n of a load in which each has a new buyer and key. Buyers
// do not arrive in the order of their names.
func hotOrder(n int) crowd.Order {
	number := strconv.FormatUint(uint64(uint32(n)*2654435761), 10)
	return crowd.Order{Sale: "drop-0", SKU: "size-0", Key: "key-" + number, Bearer: servers.APIKey, Buyer: "buyer-" + number}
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

const recorded = `SELECT SUM(unpaid + confirmed + expired + cancelled) FROM sales`

// commit sends a load of orders and waits until MySQL has them all. It then
// checks that rows, counters and accepted requests agree.
func (s *stage) commit(load crowd.Load, order func(n int) crowd.Order) (figures, error) {
	before, err := s.count(recorded)
	if err != nil {
		return nil, err
	}
	costs, start := s.meter(), time.Now()
	r, err := load.Run(s.ctx, accepted(order))
	if err != nil {
		return nil, err
	}
	if err := s.await(recorded, before+r.Visits); err != nil {
		return nil, err
	}
	found := figures{"rate": rate(r.Visits, time.Since(start)), "p99": millis(r.Latency(crowd.Ordering, 0.99))}
	return found, cmp.Or(
		costs(found, r.Visits),
		s.await(`SELECT COUNT(*) FROM orders`, before+r.Visits),
		s.await(`SELECT COUNT(*) FROM failures`, 0),
		s.await(`SELECT (SELECT SUM(unpaid + confirmed) FROM items) -
			(SELECT SUM(quantity) FROM orders WHERE status IN ('unpaid', 'confirmed'))`, 0),
	)
}

func hotOrders(s *stage) (figures, error) {
	if err := s.open(hotSale()); err != nil {
		return nil, err
	}
	found, err := s.commit(s.timed(s.door.DoorURL), hotOrder)
	if err != nil {
		return nil, err
	}
	var failed [3]error
	var lock float64
	found["script"], failed[0] = s.mean(s.door, "doorbuster_batch_size", `{stage="reserve"}`)
	found["batch"], failed[1] = s.mean(s.worker, "doorbuster_batch_size", `{stage="commit"}`)
	lock, failed[2] = s.mean(s.worker, "doorbuster_transaction_seconds", "")
	bytes, err := s.gateBytes()
	orders, uncounted := s.count(recorded)
	found["lock"], found["bytes"] = 1000*lock, float64(bytes)/float64(orders)
	return found, cmp.Or(failed[0], failed[1], failed[2], err, uncounted)
}

// loneOrder measures the time from a request on a quiet door until its poll
// shows the order recorded.
func loneOrder(s *stage) (figures, error) {
	if err := s.open(hotSale()); err != nil {
		return nil, err
	}
	var times []float64
	_, err := crowd.Load{Doors: []string{s.door.DoorURL}, Connections: 1, Visits: 40}.Run(s.ctx, func(v *crowd.Visitor, n int) error {
		time.Sleep(time.Duration(20+n) * time.Millisecond) // out of step with the worker's polling
		start := time.Now()
		if err := want(v.Order(hotOrder(n)), crowd.Accepted); err != nil {
			return err
		}
		if v.Poll(v.Field("id"), servers.APIKey, 5); v.Field("status") != string(sale.Unpaid) {
			return fmt.Errorf("a lone order is %q", v.Field("status"))
		}
		times = append(times, millis(time.Since(start)))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return figures{"median": median(times)}, nil
}
