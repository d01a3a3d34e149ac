package backoffice

import (
	"context"
	"errors"

	"doorbuster/sale"
	"doorbuster/store/ledger"
)

// History returns an order and the list of its changes. The list is empty if the order is not recorded yet.
func (o *Office) History(ctx context.Context, id sale.OrderID) (sale.Order, []ledger.HistoryStep, error) {
	recorded, err := o.ledger.Order(ctx, id)
	if errors.Is(err, sale.ErrOrderNotFound) {
		order, err := o.queries.Order(ctx, id)
		return order, nil, err
	}
	if err != nil {
		return sale.Order{}, nil, err
	}
	history, err := o.ledger.History(ctx, recorded)
	return recorded.Order, history, err
}
