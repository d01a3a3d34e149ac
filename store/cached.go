package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"doorbuster/sale"
	"doorbuster/store/cache"
	"doorbuster/store/ledger"
)

// families declares every cached value.
type families struct {
	// sales says whether a sale without a ready gate exists, and is closed.
	sales *cache.Family[string, sale.Sale]
	// catalogues has the title, names and prices for a sale's page.
	catalogues *cache.Family[string, ledger.Catalogue]
	// strays has orders of live sales that the gate does not know. They can
	// change at any time, so they are kept only briefly.
	strays *cache.Family[sale.OrderID, sale.Order]
	// closedOrders and closedLists take over from the gate of a closed sale.
	closedOrders *cache.Family[sale.OrderID, sale.Order]
	closedLists  *cache.Family[saleBuyer, []sale.Order]
}

type saleBuyer struct{ slug, buyer string }

func newFamilies(c *cache.Cache, l *ledger.Ledger) families {
	const brief, short, long = time.Second, 5 * time.Second, 10 * time.Second
	bySlug := func(slug string) []string { return []string{slug} }
	byID := func(id sale.OrderID) []string { return []string{string(id)} }
	order := func(ctx context.Context, id sale.OrderID) (sale.Order, error) {
		r, err := l.Order(ctx, id)
		return r.Order, err
	}
	return families{
		sales: cache.NewFamily(c, cache.Spec[string, sale.Sale]{
			Name: "sale", Parts: bySlug, Load: l.Sale,
			Lifetime: short, Absent: sale.ErrSaleNotFound, AbsentLifetime: short,
		}),
		catalogues: cache.NewFamily(c, cache.Spec[string, ledger.Catalogue]{
			Name: "catalogue", Parts: bySlug, Load: l.Catalogue,
			Lifetime: short, Stale: 24 * time.Hour, Absent: sale.ErrSaleNotFound, AbsentLifetime: short,
		}),
		strays: cache.NewFamily(c, cache.Spec[sale.OrderID, sale.Order]{
			Name: "stray", Parts: byID, Load: order,
			Lifetime: brief, Absent: sale.ErrOrderNotFound, AbsentLifetime: short,
		}),
		closedOrders: cache.NewFamily(c, cache.Spec[sale.OrderID, sale.Order]{
			Name: "order", Parts: byID, Load: order,
			Lifetime: long, Absent: sale.ErrOrderNotFound, AbsentLifetime: short,
		}),
		closedLists: cache.NewFamily(c, cache.Spec[saleBuyer, []sale.Order]{
			Name:  "list",
			Parts: func(k saleBuyer) []string { return []string{k.slug, k.buyer} },
			Load: func(ctx context.Context, k saleBuyer) ([]sale.Order, error) {
				return l.BuyerOrders(ctx, k.slug, k.buyer)
			},
			Lifetime: long,
		}),
	}
}

// refreshSale follows a change to a sale's settings or items.
func (f families) refreshSale(ctx context.Context, slug string) error {
	return errors.Join(f.sales.Forget(ctx, slug), f.catalogues.Refresh(ctx, slug))
}

// follow brings the cache in step with a commit.
func (f families) follow(ctx context.Context, slug string, c ledger.Commit) (err error) {
	if c.Sale.Closed {
		var ids []sale.OrderID
		var lists []saleBuyer
		for _, r := range c.Results { // repeats too: their first commit may have gone unnoticed
			if r.Order.ID != "" {
				ids, lists = append(ids, r.Order.ID), append(lists, saleBuyer{slug, r.Order.Buyer})
			}
		}
		err = errors.Join(f.closedOrders.Forget(ctx, ids...), f.closedLists.Forget(ctx, lists...))
	}
	if slices.ContainsFunc(c.Entries, changesCatalogue) {
		return errors.Join(err, f.refreshSale(ctx, slug))
	}
	return err
}

// changesCatalogue leaves stock out: a page takes that from the gate.
func changesCatalogue(e sale.Entry) bool {
	for i := range e.Changes {
		if c := &e.Changes[i]; c.Settings != nil || c.Kind == sale.SaleClosed || (c.Item != nil && c.Kind != sale.StockChanged) {
			return true
		}
	}
	return false
}
