package query

import (
	"context"
	"errors"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/cached"
	"doorbuster/store/gate"
)

// A closed sale's gate contains no orders. So the functions in this file read a closed sale's data from the cache,
// which loads the data from the ledger.

// closedSale returns the sale if the sale is closed. Call closedSale when the sale's gate is not ready. If the sale is
// not closed, the returned error tells the client that the sale was not found, or that a rebuild of the gate is in
// progress.
func (q *Queries) closedSale(ctx context.Context, slug string, phase gate.Phase, backend bool) (sale.Sale, error) {
	current, err := q.cached.Sales.Get(ctx, slug)
	switch {
	case err != nil:
		return sale.Sale{}, err
	case !backend && current.HiddenFromPublic(time.Now()):
		return sale.Sale{}, sale.ErrSaleNotFound
	case current.Closed || phase == gate.Closed:
		return current, nil
	}
	return sale.Sale{}, sale.ErrRebuilding
}

func (q *Queries) closedOrder(ctx context.Context, closed sale.Sale, id sale.OrderID) (sale.Order, error) {
	absent, err := q.idFilters.excludes(ctx, closed, string(id))
	if err != nil {
		return sale.Order{}, err
	}
	if absent {
		return sale.Order{}, sale.ErrOrderNotFound
	}
	o, err := q.cached.ClosedOrders.Get(ctx, id)
	if errors.Is(err, sale.ErrOrderNotFound) {
		q.idFilters.countMiss(closed.Slug)
	}
	return o, err
}

func (q *Queries) closedList(ctx context.Context, closed sale.Sale, buyer string) ([]sale.Order, error) {
	absent, err := q.idFilters.excludes(ctx, closed, sale.BuyerPrefix(closed.Slug, buyer))
	if err != nil || absent {
		return nil, err
	}
	orders, err := q.cached.ClosedLists.Get(ctx, cached.SaleBuyer{Slug: closed.Slug, Buyer: buyer})
	if err == nil && len(orders) == 0 {
		q.idFilters.countMiss(closed.Slug)
	}
	return orders, err
}

// AnswerWithoutGate answers an order request for a sale whose gate is not ready. It never creates an order. If the sale
// is closed and the request repeats an earlier successful request, the result is the existing order. Otherwise the
// result is an error.
func (q *Queries) AnswerWithoutGate(ctx context.Context, r sale.Request, phase gate.Phase) sale.Result {
	ctx, cancel := context.WithTimeout(ctx, timing.MySQLAfterGate)
	defer cancel()
	closed, err := q.closedSale(ctx, r.ID.Sale(), phase, r.Backend)
	if err != nil {
		return sale.Result{Err: err}
	}
	o, err := q.closedOrder(ctx, closed, r.ID)
	if errors.Is(err, sale.ErrOrderNotFound) {
		return sale.Result{Err: sale.ErrSaleEnded}
	}
	if err != nil {
		return sale.Result{Err: err}
	}
	return r.Replay(o)
}
