package store

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"doorbuster/internal/codec"
	"doorbuster/sale"
	"doorbuster/store/cache"
	"doorbuster/store/ledger"
)

// families declares every cached value.
type families struct {
	// sales says whether a sale without a ready gate exists, and is closed. It also has its draw.
	sales *cache.Family[string, sale.Sale]
	// catalogues has the title, names and prices for a sale's page.
	catalogues *cache.Family[string, sale.Catalogue]
	// ordersMissingAtGate has orders of live sales that the gate does not know. They can
	// change at any time, so they are kept only briefly.
	ordersMissingAtGate *cache.Family[sale.OrderID, sale.Order]
	// closedOrders and closedLists take over from the gate of a closed sale.
	closedOrders *cache.Family[sale.OrderID, sale.Order]
	closedLists  *cache.Family[saleBuyer, []sale.Order]
	// listParts has the lists of draws, which never change.
	listParts *cache.Family[ledger.ListPart, string]
}

type saleBuyer struct{ slug, buyer string }

func newFamilies(c *cache.Cache, l *ledger.Ledger) families {
	const brief, short, long = time.Second, 5 * time.Second, 10 * time.Second
	bySlug := func(slug string) []string { return []string{slug} }
	orders := func(name string, lifetime time.Duration) *cache.Family[sale.OrderID, sale.Order] {
		return cache.NewFamily(c, cache.Spec[sale.OrderID, sale.Order]{
			Name:  name,
			Parts: func(id sale.OrderID) []string { return []string{string(id)} },
			Load: func(ctx context.Context, id sale.OrderID) (sale.Order, error) {
				r, err := l.Order(ctx, id)
				return r.Order, err
			},
			Append:         codec.AppendOrder,
			Read:           codec.ReadOrder,
			Lifetime:       lifetime,
			Absent:         sale.ErrOrderNotFound,
			AbsentLifetime: short,
		})
	}
	return families{
		sales: cache.NewFamily(c, cache.Spec[string, sale.Sale]{
			Name:           "sale",
			Parts:          bySlug,
			Load:           l.Sale,
			Append:         codec.AppendSale,
			Read:           codec.ReadSale,
			Lifetime:       short,
			Absent:         sale.ErrSaleNotFound,
			AbsentLifetime: short,
		}),
		catalogues: cache.NewFamily(c, cache.Spec[string, sale.Catalogue]{
			Name:           "catalogue",
			Parts:          bySlug,
			Load:           l.Catalogue,
			Append:         codec.AppendCatalogue,
			Read:           codec.ReadCatalogue,
			Lifetime:       short,
			Stale:          24 * time.Hour,
			Absent:         sale.ErrSaleNotFound,
			AbsentLifetime: short,
		}),
		listParts: cache.NewFamily(c, cache.Spec[ledger.ListPart, string]{
			Name:     "draw",
			Parts:    func(p ledger.ListPart) []string { return []string{p.Sale, p.Hash, strconv.Itoa(p.Part)} },
			Load:     l.ListPart,
			Append:   codec.AppendListPart,
			Read:     codec.ReadListPart,
			Lifetime: time.Minute,
		}),
		ordersMissingAtGate: orders("stray", brief),
		closedOrders:        orders("order", long),
		closedLists: cache.NewFamily(c, cache.Spec[saleBuyer, []sale.Order]{
			Name:  "list",
			Parts: func(k saleBuyer) []string { return []string{k.slug, k.buyer} },
			Load: func(ctx context.Context, k saleBuyer) ([]sale.Order, error) {
				return l.BuyerOrders(ctx, k.slug, k.buyer)
			},
			Append:   codec.AppendOrders,
			Read:     codec.ReadOrders,
			Lifetime: long,
		}),
	}
}

// refreshSale follows a change to a sale's settings or items.
func (f families) refreshSale(ctx context.Context, slug string) error {
	return errors.Join(f.sales.Forget(ctx, slug), f.catalogues.Refresh(ctx, slug))
}

// afterCommit brings the cache in step with a commit.
func (f families) afterCommit(ctx context.Context, slug string, c ledger.Commit) error {
	var forgetting, refreshing error
	if c.Sale.Closed {
		forgetting = f.forgetOrders(ctx, slug, c.Results)
	}
	if slices.ContainsFunc(c.Entries, changesCatalogue) {
		refreshing = f.refreshSale(ctx, slug)
	}
	return errors.Join(forgetting, refreshing)
}

// forgetOrders forgets those of repeats too, since their first commit may have gone unnoticed.
func (f families) forgetOrders(ctx context.Context, slug string, results []sale.Result) error {
	var ids []sale.OrderID
	var lists []saleBuyer
	for _, r := range results {
		if r.Order.ID != "" {
			ids = append(ids, r.Order.ID)
			lists = append(lists, saleBuyer{slug: slug, buyer: r.Order.Buyer})
		}
	}
	// The sale's count of orders is how a door knows that its roll is behind.
	return errors.Join(f.sales.Forget(ctx, slug), f.closedOrders.Forget(ctx, ids...),
		f.closedLists.Forget(ctx, lists...))
}

// changesCatalogue leaves stock out: a page takes that from the gate.
func changesCatalogue(e sale.Entry) bool {
	for i := range e.Changes {
		switch e.Changes[i].Kind {
		case sale.SaleCreated, sale.SaleChanged, sale.SaleClosed, sale.ItemAdded, sale.ItemChanged, sale.PoolAdded,
			sale.ItemRemoved, sale.PoolRemoved, sale.DrawSealed:
			return true
		default:
		}
	}
	return false
}
