package main

import (
	"cmp"
	"time"

	"golang.org/x/sync/errgroup"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/servers"
)

const dropBuyers, dropUnits, dropSizes = 100_000, 1000, 12

func dropItems() []wire.NewItem {
	list := items(dropSizes, 0)
	for i := range dropUnits {
		list[i%dropSizes].Stock++
	}
	return list
}

// timeDrop runs a crowd, and meanwhile watches for the last order to reach MySQL.
func (s *stage) timeDrop(sold string, send func() error) (figures, error) {
	start := time.Now()
	var watching errgroup.Group
	var committed time.Duration
	watching.Go(func() error {
		defer func() { committed = time.Since(start) }()
		return s.await(sold, dropUnits)
	})
	if err := send(); err != nil {
		return nil, err
	}
	answered := time.Since(start)
	err := cmp.Or(watching.Wait(), s.await(`SELECT COUNT(*) FROM orders`, dropUnits))
	return figures{"answered": answered.Seconds(), "committed": committed.Seconds()}, err
}

// drop is a sale as it really comes: every buyer has a token, and the winners poll.
func drop(s *stage) (figures, error) {
	if err := s.open(definition(0, dropItems())); err != nil {
		return nil, err
	}
	d := crowd.Drop{
		Load: counted(s.door.DoorURL, dropBuyers), Sale: slug(0), Prefix: "buyer-", APIKey: servers.APIKey,
		SKUs: wire.Each(dropItems(), func(i wire.NewItem) string { return i.SKU }),
	}
	made := tokens(dropBuyers, d.Buyer)
	d.Token = func(n int) string { return made[n] }
	return s.timeDrop(recorded, func() error {
		_, err := d.Run(s.ctx)
		return err
	})
}

// dropOn is the same crowd at a reference, which has no tokens or polls to serve.
func dropOn(processes ...string) func(*stage) (figures, error) {
	return func(s *stage) (figures, error) {
		url, err := s.baseline(dropItems(), processes...)
		if err != nil {
			return nil, err
		}
		return s.timeDrop(referenceSold, func() error {
			_, err := counted(url, dropBuyers).Run(s.ctx, func(v *crowd.Visitor, n int) error {
				o := hotOrder(n)
				o.SKU = sku(n % dropSizes)
				if answer := v.Order(o); answer != crowd.Accepted {
					return want(answer, string(sale.SoldOut))
				}
				return nil
			})
			return err
		})
	}
}
