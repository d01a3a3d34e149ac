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

// Values contains one [cache.Family] for each kind of cached value.
type Values struct {
	// Sales caches each sale's summary, including its draw. While a sale's gate is not ready, callers use the summary
	// to find out whether the sale exists and whether it is closed.
	Sales *cache.Family[string, sale.Sale]
	// Catalogues caches the title, item names and prices for each sale page.
	Catalogues *cache.Family[string, sale.Catalogue]
	// OrdersMissingAtGate caches orders of sales that are not closed. An order is cached here if it was missing from
	// the gate and had to be read from the ledger. These orders can change at any time, so they are cached only very
	// briefly.
	OrdersMissingAtGate *cache.Family[sale.OrderID, sale.Order]
	// ClosedOrders caches the orders of closed sales, whose gates contain no orders.
	ClosedOrders *cache.Family[sale.OrderID, sale.Order]
	// ClosedLists caches each buyer's latest orders in a closed sale, up to [ListedOrders] orders.
	ClosedLists *cache.Family[SaleBuyer, []sale.Order]
	// ListParts caches the public lists of draws, in parts. A list never changes once it is published.
	ListParts *cache.Family[ledger.ListPart, string]
}

// ListedOrders is the maximum number of orders in a cached list. Nearly all buyers have fewer orders than this.
const ListedOrders = 9

// SaleBuyer is the cache key for one buyer's orders in one sale.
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
				return l.BuyerOrders(ctx, k.Slug, k.Buyer, ListedOrders)
			},
			Append:   codec.AppendOrders,
			Read:     codec.ReadOrders,
			Lifetime: long,
		}),
	}
}

// RefreshSale updates the cache after a sale's settings or items have changed.
func (v Values) RefreshSale(ctx context.Context, slug string) error {
	return errors.Join(v.Sales.Forget(ctx, slug), v.Catalogues.Refresh(ctx, slug))
}

// AfterCommit invalidates or reloads the cached values that a commit has made stale.
func (v Values) AfterCommit(ctx context.Context, slug string, c ledger.Commit) error {
	var forgetErr, refreshErr error
	if c.Sale.Closed {
		forgetErr = v.forgetResults(ctx, slug, c.Results)
	}
	if slices.ContainsFunc(c.Entries, changesCatalogue) {
		refreshErr = v.RefreshSale(ctx, slug)
	}
	return errors.Join(forgetErr, refreshErr)
}

// forgetResults removes from the cache every order that appears in results. This includes an order whose command was a
// retry and changed nothing, because the first attempt may have committed without updating the cache.
func (v Values) forgetResults(ctx context.Context, slug string, results []sale.Result) error {
	var orders []sale.Order
	for _, r := range results {
		if r.Order.ID != "" {
			orders = append(orders, r.Order)
		}
	}
	// Remove the cached sale too, because it contains the sale's order count. A door may keep the sale's order IDs
	// in memory. A changed order count tells the door that those IDs are out of date.
	return errors.Join(v.Sales.Forget(ctx, slug), v.ForgetOrders(ctx, orders))
}

// changesCatalogue reports whether the journal entry affects the cached part of the sale page. The function ignores
// changes to the stock, because the page reads the stock from the gate.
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

// ForgetOrders removes the orders from the cache, together with their buyers' lists of orders.
func (v Values) ForgetOrders(ctx context.Context, orders []sale.Order) error {
	ids := make([]sale.OrderID, len(orders))
	lists := make([]SaleBuyer, len(orders))
	for i := range orders {
		ids[i] = orders[i].ID
		lists[i] = SaleBuyer{Slug: ids[i].Sale(), Buyer: orders[i].Buyer}
	}
	return errors.Join(v.ClosedOrders.Forget(ctx, ids...), v.OrdersMissingAtGate.Forget(ctx, ids...),
		v.ClosedLists.Forget(ctx, lists...))
}
