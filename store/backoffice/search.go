package backoffice

import (
	"context"
	"errors"
	"slices"
	"time"

	"doorbuster/sale"
	"doorbuster/store/ledger"
)

// FindByBuyer returns a buyer's latest orders in all the shop's sales, newest first. Queued ones are among
// them if Redis answers.
func (s *Office) FindByBuyer(ctx context.Context, buyer string) ([]sale.Order, error) {
	sales, err := s.ledger.Sales(ctx)
	if err != nil {
		return nil, err
	}
	// The gates are read first, so that an order which is being recorded is not missed.
	atGates := s.ordersAtGates(ctx, sales, buyer)
	orders, err := s.ledger.ByBuyer(ctx, sales, buyer)
	if err != nil {
		return nil, err
	}
	for _, o := range atGates {
		recorded := slices.ContainsFunc(orders, func(other sale.Order) bool { return other.ID == o.ID })
		if o.Status == sale.Queued && !recorded {
			orders = append(orders, o)
		}
	}
	slices.SortFunc(orders, func(a, b sale.Order) int { return b.CreatedAt.Compare(a.CreatedAt) })
	return orders[:min(len(orders), ledger.MaxFound)], nil
}

func (s *Office) ordersAtGates(ctx context.Context, sales []sale.Sale, buyer string) (orders []sale.Order) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for _, current := range sales {
		if current.Closed {
			continue
		}
		list, err := s.gate.BuyerOrders(ctx, current.Slug, buyer, sale.MaxEndedOrders)
		if err != nil {
			s.log.Warn("searching without a gate", "sale", current.Slug, "error", err)
		}
		orders = append(orders, list.Orders...)
	}
	return orders
}

// History returns an order with its changes. One that is queued has none yet.
func (s *Office) History(ctx context.Context, id sale.OrderID) (sale.Order, []ledger.HistoryStep, error) {
	recorded, err := s.ledger.Order(ctx, id)
	if errors.Is(err, sale.ErrOrderNotFound) {
		o, err := s.queries.Order(ctx, id)
		return o, nil, err
	}
	if err != nil {
		return sale.Order{}, nil, err
	}
	history, err := s.ledger.History(ctx, recorded)
	return recorded.Order, history, err
}
