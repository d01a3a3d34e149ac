package main

import (
	"time"

	"golang.org/x/sync/errgroup"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/servers"
)

const (
	dropBuyers = 100_000
	dropUnits  = 1000
	dropSizes  = 12
)

func dropItems() []wire.NewItem {
	list := items(dropSizes, 0)
	for i := range dropUnits {
		list[i%dropSizes].Stock++
	}
	return list
}

// timeDrop calls send, which sends the orders of all buyers. timeDrop measures the time until every buyer has a
// response, and the time until every accepted order is in MySQL. Both times start when send is called.
func (s *scenarioRun) timeDrop(soldQuery string, send func() error) (figures, error) {
	start := time.Now()
	var watching errgroup.Group
	var committed time.Duration
	watching.Go(func() error {
		err := s.await(soldQuery, dropUnits)
		committed = time.Since(start)
		return err
	})
	if err := send(); err != nil {
		return nil, err
	}
	answered := time.Since(start)
	if err := watching.Wait(); err != nil {
		return nil, err
	}
	result := figures{"answered": answered.Seconds(), "committed": committed.Seconds()}
	return result, s.await(orderRows, dropUnits)
}

// The function `drop` measures a complete flash sale. Every buyer has a buyer token. If an order is accepted, its buyer
// polls the order's status.
func drop(s *scenarioRun) (figures, error) { return s.runDrop(connections, "") }

// The function `browsers` runs the same flash sale as the function `drop`, but simulates real browsers. It uses many
// connections, and each buyer sends a CORS preflight.
func browsers(s *scenarioRun) (figures, error) { return s.runDrop(10_000, storefront) }

func (s *scenarioRun) runDrop(connections int, origin string) (figures, error) {
	if err := s.open(definition(0, dropItems())); err != nil {
		return nil, err
	}
	d := crowd.Drop{
		Load: crowd.Load{
			Doors: []string{s.door.DoorURL}, Connections: connections, Visits: dropBuyers, Origin: origin,
		},
		Sale:   slug(0),
		Prefix: "buyer-",
		APIKey: servers.APIKey,
		SKUs:   wire.Each(dropItems(), func(i wire.NewItem) string { return i.SKU }),
	}
	signed := tokens(dropBuyers, d.Buyer)
	d.Token = func(n int) string { return signed[n] }
	return s.timeDrop(created, func() error {
		_, err := d.Run(s.ctx)
		return err
	})
}

// dropOn runs the same flash sale as the function `drop`, but on a reference server (a simple order server for
// comparison). The buyers have no tokens, and do not poll their orders.
func dropOn(processes ...string) func(*scenarioRun) (figures, error) {
	return func(s *scenarioRun) (figures, error) {
		url, err := s.baseline(dropItems(), processes...)
		if err != nil {
			return nil, err
		}
		return s.timeDrop(referenceSold, func() error {
			_, err := countedLoad(url, dropBuyers).Run(s.ctx, winOrLose)
			return err
		})
	}
}

// winOrLose sends an order for one shoe size. The order must be either accepted or refused as sold out.
func winOrLose(v *crowd.Visitor, n int) error {
	o := hotOrder(n)
	o.SKU = sku(n % dropSizes)
	answer := v.Order(o)
	if answer == crowd.Accepted {
		return nil
	}
	return want(answer, string(sale.SoldOut))
}
