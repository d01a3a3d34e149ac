package store

import (
	"context"
	"errors"
	"time"

	"doorbuster/sale"
	"doorbuster/store/gate"
)

// A closed sale has no gate, so its reads go to the ledger, through the cache.

// ErrRebuilding says that a live sale's gate cannot answer yet.
var ErrRebuilding = &sale.Error{
	Code:   sale.Unavailable,
	Detail: "the sale is being reloaded; send the same request again",
}

// closedSale returns the sale if its gate is not ready because it is closed. Otherwise it returns the answer for
// the caller.
func (s *Store) closedSale(ctx context.Context, slug string, phase gate.Phase, backend bool) (sale.Sale, error) {
	current, err := s.cached.sales.Get(ctx, slug)
	switch {
	case err != nil:
		return sale.Sale{}, err
	case !backend && current.HiddenFromPublic(time.Now()):
		return sale.Sale{}, sale.ErrSaleNotFound
	case current.Closed || phase == gate.Closed:
		return current, nil
	}
	return sale.Sale{}, ErrRebuilding
}

func (s *Store) closedOrder(ctx context.Context, closed sale.Sale, id sale.OrderID) (sale.Order, error) {
	lacking, err := s.idFilters.lacks(ctx, closed, string(id))
	if err != nil {
		return sale.Order{}, err
	}
	if lacking {
		return sale.Order{}, sale.ErrOrderNotFound
	}
	o, err := s.cached.closedOrders.Get(ctx, id)
	if errors.Is(err, sale.ErrOrderNotFound) {
		s.idFilters.countMiss(closed.Slug)
	}
	return o, err
}

func (s *Store) closedList(ctx context.Context, closed sale.Sale, buyer string) ([]sale.Order, error) {
	lacking, err := s.idFilters.lacks(ctx, closed, sale.BuyerPrefix(closed.Slug, buyer))
	if err != nil || lacking {
		return nil, err
	}
	orders, err := s.cached.closedLists.Get(ctx, saleBuyer{slug: closed.Slug, buyer: buyer})
	if err == nil && len(orders) == 0 {
		s.idFilters.countMiss(closed.Slug)
	}
	return orders, err
}
