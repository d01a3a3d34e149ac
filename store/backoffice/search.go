package backoffice

import (
	"context"
	"errors"
	"slices"
	"time"

	"doorbuster/sale"
	"doorbuster/store/ledger"
)

// FindByBuyer returns a buyer's latest orders in all sales, newest first. If Redis is reachable, the result includes
// orders that are not recorded yet.
func (o *Office) FindByBuyer(ctx context.Context, buyer string) ([]sale.Order, error) {
	sales, err := o.ledger.Sales(ctx)
	if err != nil {
		return nil, err
	}
	// Read the gates first and the ledger second. So an order is found even if a worker records the order between the
	// two reads.
	atGates := o.ordersAtGates(ctx, sales, buyer)
	orders, err := o.ledger.ByBuyer(ctx, sales, buyer)
	if err != nil {
		return nil, err
	}
	for _, order := range atGates {
		recorded := slices.ContainsFunc(orders, func(other sale.Order) bool { return other.ID == order.ID })
		if order.Status == sale.Queued && !recorded {
			orders = append(orders, order)
		}
	}
	slices.SortFunc(orders, func(a, b sale.Order) int { return b.CreatedAt.Compare(a.CreatedAt) })
	return orders[:min(len(orders), ledger.MaxFound)], nil
}

func (o *Office) ordersAtGates(ctx context.Context, sales []sale.Sale, buyer string) (orders []sale.Order) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for _, current := range sales {
		if current.Closed {
			continue
		}
		list, err := o.gate.BuyerOrders(ctx, current.Slug, buyer, sale.MaxEndedOrders)
		if err != nil {
			o.log.Warn("cannot read a sale's gate; the search result may lack queued orders",
				"sale", current.Slug, "error", err)
		}
		orders = append(orders, list.Orders...)
	}
	return orders
}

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
