package main

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/servers"
)

// openMany creates the given number of sales. Each sale has itemsEach items that never sell out.
func (s *scenarioRun) openMany(sales, itemsEach int) error {
	definitions := make([]wire.NewSale, sales)
	for i := range definitions {
		definitions[i] = definition(i, items(itemsEach, sale.MaxStock))
	}
	return s.open(definitions...)
}

// roundRobin returns a function that spreads orders evenly over the sales and their items.
func roundRobin(sales, itemsEach int) func(int) crowd.Order {
	return func(n int) crowd.Order {
		o := hotOrder(n)
		o.Sale = slug(n % sales)
		o.SKU = sku(n * 7919 % itemsEach) // multiplying by a prime shuffles the items without skipping any
		return o
	}
}

// The spread function measures the throughput of orders that are divided evenly among several sales. Each sale has
// itemsEach items.
func spread(sales, itemsEach int) func(*scenarioRun) (figures, error) {
	return func(s *scenarioRun) (figures, error) {
		if err := s.openMany(sales, itemsEach); err != nil {
			return nil, err
		}
		return s.commitOrders(s.timedLoad(s.door.DoorURL), roundRobin(sales, itemsEach))
	}
}

// launchMore starts n more processes with the given doorbuster command. It returns the door URL of each process.
func (s *scenarioRun) launchMore(n int, command string) (urls []string, err error) {
	for range n {
		d, err := s.launch(command)
		if err != nil {
			return nil, err
		}
		urls = append(urls, d.DoorURL)
	}
	return urls, nil
}

// scaledOut measures the throughput of orders that are spread over 20 sales. Three doors and four workers share the
// machine's CPU cores.
func scaledOut(s *scenarioRun) (figures, error) {
	const sales = 20
	if err := s.openMany(sales, 1); err != nil {
		return nil, err
	}
	doors, err := s.launchMore(2, "api")
	if err != nil {
		return nil, err
	}
	if _, err := s.launchMore(3, "worker"); err != nil {
		return nil, err
	}
	load := s.timedLoad(s.door.DoorURL)
	load.Doors = append(load.Doors, doors...)
	return s.commitOrders(load, roundRobin(sales, 1))
}

// quietNeighbour measures how long it takes to record one order in a sale that has no other traffic, while 1,000 other
// sales are under load.
func quietNeighbour(s *scenarioRun) (figures, error) {
	const busy = 1000
	if err := s.openMany(busy+1, 1); err != nil {
		return nil, err
	}
	loading, stop := context.WithCancel(s.ctx)
	defer stop()
	var running errgroup.Group
	running.Go(func() error {
		defer stop()
		_, err := s.timedLoad(s.door.DoorURL).Run(s.ctx, accepted(roundRobin(busy, 1)))
		return err
	})
	time.Sleep(s.duration / 4) // let the busy sales build a backlog of orders
	times, err := s.timeLoneOrders(loading, slug(busy), 1000)
	if errors.Is(err, context.Canceled) && len(times) > 0 {
		err = nil
	}
	if err := errors.Join(err, running.Wait()); err != nil {
		return nil, err
	}
	return figures{"seconds": median(times) / 1000}, nil
}

// manyQuietSales measures the CPU use while 1,000 sales are open but get no requests. Each sale has one unpaid order.
// The result is the total CPU use of the door, four workers, Redis and MySQL.
func manyQuietSales(s *scenarioRun) (figures, error) {
	const sales = 1000
	if err := s.openMany(sales, 1); err != nil {
		return nil, err
	}
	if _, err := s.commitOrders(countedLoad(s.door.DoorURL, sales), roundRobin(sales, 1)); err != nil {
		return nil, err
	}
	if _, err := s.launchMore(3, "worker"); err != nil {
		return nil, err
	}
	time.Sleep(3 * time.Second) // let MySQL finish its background work for the new orders
	pids := map[int]string{s.redis.Pid(): "redis", s.mysql.Pid(): "mysql"}
	for _, p := range s.processes {
		pids[p.Pid()] = "doorbuster"
	}
	result := figures{}
	span := 2 * s.duration
	count := func(sign float64) {
		for pid, name := range pids {
			percent := sign * 100 * servers.CPU(pid).Seconds() / span.Seconds()
			result[name] += percent
			result["percent"] += percent
		}
	}
	count(-1)
	time.Sleep(span)
	count(1)
	return result, nil
}
