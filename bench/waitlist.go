package main

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/servers"
)

// drawSale returns a sale whose draw starts in 30 minutes.
func drawSale() wire.NewSale {
	s := definition(0, dropItems())
	s.DrawAt = wire.Time(time.Now().Add(30 * time.Minute))
	return s
}

// drawEntry builds the n-th order that enters a draw. The orders are spread evenly over the sale's items.
func drawEntry(n int) crowd.Order {
	o := hotOrder(n)
	o.SKU = sku(n % dropSizes)
	return o
}

// The function `joining` measures the throughput of orders that enter a draw, and how much Redis memory one order
// needs.
func joining(s *scenarioRun) (figures, error) {
	if err := s.open(drawSale()); err != nil {
		return nil, err
	}
	result, err := s.commitOrders(s.timedLoad(s.door.DoorURL), drawEntry)
	if err != nil {
		return nil, err
	}
	result["bytes"], err = s.bytesPerOrder()
	return result, err
}

// The function `draw` measures the time from a draw's scheduled start until the draw has finished. `entrants` is the
// number of buyers. The function also measures the latency of other requests during the draw. Those requests are polls
// and payments in the same sale, and orders in a second sale.
func draw(entrants int) func(*scenarioRun) (figures, error) {
	return func(s *scenarioRun) (figures, error) {
		if err := s.open(drawSale(), definition(1, items(1, sale.MaxStock))); err != nil {
			return nil, err
		}
		if _, err := s.commitOrders(countedLoad(s.door.DoorURL, entrants), drawEntry); err != nil {
			return nil, err
		}
		drawAt := sale.Instant(time.Now().Add(5 * time.Second))
		change := wire.SaleChange{DrawAt: wire.Removable{Text: new(wire.Time(drawAt))}}
		if _, err := s.admin.ChangeSale(s.ctx, slug(0), change); err != nil {
			return nil, err
		}
		time.Sleep(time.Until(drawAt))

		result := figures{}
		placed := make(chan struct{})
		var slowest time.Duration
		var probing errgroup.Group
		probing.Go(func() (err error) {
			slowest, err = s.slowestResponse(placed)
			return err
		})
		_, err := s.admin.Await(s.ctx, slug(0), func(now wire.Sale) bool {
			if result["served"] == 0 && now.Totals.Unpaid+now.Totals.Confirmed == dropUnits {
				result["served"] = time.Since(drawAt).Seconds()
			}
			return result["served"] > 0 && now.Draw.State == "drawn" || time.Since(drawAt) > waitTimeout
		})
		result["placed"] = time.Since(drawAt).Seconds()
		close(placed)
		if err := errors.Join(err, probing.Wait()); err != nil {
			return nil, err
		}
		result["slowest"] = millis(slowest)
		result["mb"] = servers.Memory(s.worker.Pid(), "VmHWM")
		if result["bytes"], err = s.bytesPerOrder(); err != nil {
			return nil, err
		}
		_, err = s.timeReads([]string{"/v1/sales/" + slug(0) + "/audit"})
		return result, errors.Join(err, s.await(`SELECT COUNT(*) FROM waiting_orders WHERE place > 5000000`, 0))
	}
}

// slowestResponse repeatedly sends a poll and a payment to the first sale, and an order to the second sale. When the
// channel `stop` is closed, the function returns the highest latency of those requests.
func (s *scenarioRun) slowestResponse(stop <-chan struct{}) (time.Duration, error) {
	errStopped := errors.New("stopped")
	load := crowd.Load{Doors: []string{s.door.DoorURL}, Connections: 1, Visits: 100_000}
	r, err := load.Run(s.ctx, func(v *crowd.Visitor, n int) error {
		select {
		case <-stop:
			return errStopped
		case <-time.After(250 * time.Millisecond):
		}
		other := hotOrder(n)
		other.Sale = slug(1)
		return errors.Join(
			want(v.Poll(orderID(n), servers.APIKey, 0), crowd.OK),
			want(v.Pay(orderID(n), servers.APIKey, "a"), crowd.OK),
			want(v.Order(other), crowd.Accepted),
		)
	})
	if !errors.Is(err, errStopped) {
		return 0, err
	}
	return max(r.Latency(crowd.Polling, 1), r.Latency(crowd.Paying, 1), r.Latency(crowd.Ordering, 1)), nil
}

// longWaitlist puts 1,000,000 orders on a waiting list. The last order wants one unit, and all other orders want two.
// The scenario measures the CPU use while no units are free. It then adds units, and measures how soon a waiting order
// gets the units.
func longWaitlist(s *scenarioRun) (figures, error) {
	const waiting = 1_000_000
	definition := definition(0, items(1, 0))
	definition.WaitingList = true
	definition.LimitPerBuyer = 2
	if err := s.open(definition); err != nil {
		return nil, err
	}
	forTwo := func(n int) crowd.Order {
		o := hotOrder(n)
		o.Fields = `"sku":"size-0","quantity":2`
		return o
	}
	if _, err := s.commitOrders(countedLoad(s.door.DoorURL, waiting-1), forTwo); err != nil {
		return nil, err
	}
	if _, err := s.commitOrders(countedLoad(s.door.DoorURL, 1), hotOrdersAfter(waiting)); err != nil {
		return nil, err
	}
	time.Sleep(time.Minute) // let MySQL write its changed pages to disk

	const idleTime = 20 * time.Second
	worker, mysql := servers.CPU(s.worker.Pid()), servers.CPU(s.mysql.Pid())
	time.Sleep(idleTime)
	result := figures{
		"worker": 100 * (servers.CPU(s.worker.Pid()) - worker).Seconds() / idleTime.Seconds(),
		"mysql":  100 * (servers.CPU(s.mysql.Pid()) - mysql).Seconds() / idleTime.Seconds(),
	}
	for served, units := range []int64{1, 2} {
		start := time.Now()
		if err := s.restock(units); err != nil {
			return nil, err
		}
		if err := s.await(orderRows, served+1); err != nil {
			return nil, err
		}
		result[fmt.Sprint("back", units)] = time.Since(start).Seconds()
	}
	return result, nil
}
