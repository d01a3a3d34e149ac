// Package cached declares every kind of value that is cached in Redis, with its lifetime.
package cached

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

// Values declares every cached value.
type Values struct {
	// Sales says whether a sale without a ready gate exists, and is closed. It also has its draw.
	Sales *cache.Family[string, sale.Sale]
	// Catalogues has the title, names and prices for a sale's page.
	Catalogues *cache.Family[string, sale.Catalogue]
	// OrdersMissingAtGate has orders of live sales that the gate does not know. They can
	// change at any time, so they are kept only briefly.
	OrdersMissingAtGate *cache.Family[sale.OrderID, sale.Order]
	// ClosedOrders and ClosedLists take over from the gate of a closed sale.
	ClosedOrders *cache.Family[sale.OrderID, sale.Order]
	ClosedLists  *cache.Family[SaleBuyer, []sale.Order]
	// ListParts has the lists of draws, which never change.
	ListParts *cache.Family[ledger.ListPart, string]
}

type SaleBuyer struct{ Slug, Buyer string }

func New(c *cache.Cache, l *ledger.Ledger) Values {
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
	return Values{
		Sales: cache.NewFamily(c, cache.Spec[string, sale.Sale]{
			Name:           "sale",
			Parts:          bySlug,
			Load:           l.Sale,
			Append:         codec.AppendSale,
			Read:           codec.ReadSale,
			Lifetime:       short,
			Absent:         sale.ErrSaleNotFound,
			AbsentLifetime: short,
		}),
		Catalogues: cache.NewFamily(c, cache.Spec[string, sale.Catalogue]{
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
		ListParts: cache.NewFamily(c, cache.Spec[ledger.ListPart, string]{
			Name:     "draw",
			Parts:    func(p ledger.ListPart) []string { return []string{p.Sale, p.Hash, strconv.Itoa(p.Part)} },
			Load:     l.ListPart,
			Append:   codec.AppendListPart,
			Read:     codec.ReadListPart,
			Lifetime: time.Minute,
		}),
		OrdersMissingAtGate: orders("stray", brief),
		ClosedOrders:        orders("order", long),
		ClosedLists: cache.NewFamily(c, cache.Spec[SaleBuyer, []sale.Order]{
			Name:  "list",
			Parts: func(k SaleBuyer) []string { return []string{k.Slug, k.Buyer} },
			Load: func(ctx context.Context, k SaleBuyer) ([]sale.Order, error) {
				return l.BuyerOrders(ctx, k.Slug, k.Buyer)
			},
			Append:   codec.AppendOrders,
			Read:     codec.ReadOrders,
			Lifetime: long,
		}),
	}
}

// RefreshSale follows a change to a sale's settings or items.
func (v Values) RefreshSale(ctx context.Context, slug string) error {
	return errors.Join(v.Sales.Forget(ctx, slug), v.Catalogues.Refresh(ctx, slug))
}

// AfterCommit brings the cache in step with a commit.
func (v Values) AfterCommit(ctx context.Context, slug string, c ledger.Commit) error {
	var forgetErr, refreshErr error
	if c.Sale.Closed {
		forgetErr = v.forgetOrders(ctx, slug, c.Results)
	}
	if slices.ContainsFunc(c.Entries, changesCatalogue) {
		refreshErr = v.RefreshSale(ctx, slug)
	}
	return errors.Join(forgetErr, refreshErr)
}

// forgetOrders forgets those of repeats too, since their first commit may have gone unnoticed.
func (v Values) forgetOrders(ctx context.Context, slug string, results []sale.Result) error {
	var ids []sale.OrderID
	var lists []SaleBuyer
	for _, r := range results {
		if r.Order.ID != "" {
			ids = append(ids, r.Order.ID)
			lists = append(lists, SaleBuyer{Slug: slug, Buyer: r.Order.Buyer})
		}
	}
	// The sale's count of orders is how a door knows that its roll is behind.
	return errors.Join(v.Sales.Forget(ctx, slug), v.ClosedOrders.Forget(ctx, ids...),
		v.ClosedLists.Forget(ctx, lists...))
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
