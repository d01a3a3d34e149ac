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

// openMany opens so many sales, each with so many items that never sell out.
func (s *scenarioRun) openMany(sales, itemsEach int) error {
	definitions := make([]wire.NewSale, sales)
	for i := range definitions {
		definitions[i] = definition(i, items(itemsEach, sale.MaxStock))
	}
	return s.open(definitions...)
}

// newPipeline returns orders that go to the sales, and to their items, in turn.
func roundRobin(sales, itemsEach int) func(int) crowd.Order {
	return func(n int) crowd.Order {
		o := hotOrder(n)
		o.Sale = slug(n % sales)
		o.SKU = sku(n * 7919 % itemsEach) // a prime stride reaches every item, out of order
		return o
	}
}

// spread measures orders that are spread over sales and items.
func spread(sales, itemsEach int) func(*scenarioRun) (figures, error) {
	return func(s *scenarioRun) (figures, error) {
		if err := s.openMany(sales, itemsEach); err != nil {
			return nil, err
		}
		return s.commitOrders(s.timedLoad(s.door.DoorURL), roundRobin(sales, itemsEach))
	}
}

// launchMore starts so many more processes, and returns their doors' addresses.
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

// scaledOut measures orders over 20 sales, with three doors and four workers on the same cores.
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

// quietNeighbour measures how long the orders of a quiet sale take to be recorded, beside load on 1,000 other sales.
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
	time.Sleep(s.duration / 4) // in which the backlog builds up
	times, err := s.timeLoneOrders(loading, slug(busy), 1000)
	if errors.Is(err, context.Canceled) && len(times) > 0 {
		err = nil
	}
	if err := errors.Join(err, running.Wait()); err != nil {
		return nil, err
	}
	return figures{"seconds": median(times) / 1000}, nil
}

// manyQuietSales measures what 1,000 live sales cost with no traffic. Each has an unpaid order, and there are four
// workers. The figure counts every process: the door, the workers, Redis and MySQL.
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
	time.Sleep(3 * time.Second) // in which MySQL finishes its own work on those orders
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
