package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"doorbuster/sale"
	"doorbuster/store/ledger"
)

// FindByBuyer returns a buyer's latest orders in all the shop's sales, newest
// first. Queued ones are among them if Redis answers.
func (s *Store) FindByBuyer(ctx context.Context, buyer string) ([]sale.Order, error) {
	sales, err := s.Ledger.Sales(ctx)
	if err != nil {
		return nil, err
	}
	var atGates []sale.Order
	briefly, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for _, live := range sales {
		if live.Closed {
			continue
		}
		basket, err := s.Gate.Basket(briefly, live.Slug, buyer, sale.MaxSpentOrders)
		if err != nil {
			s.log.Warn("searching without the gates", "error", err)
			break
		}
		atGates = append(atGates, basket.Orders...)
	}
	orders, err := s.Ledger.ByBuyer(ctx, sales, buyer)
	for _, o := range atGates {
		if o.Status == sale.Queued && !slices.ContainsFunc(orders, func(recorded sale.Order) bool { return recorded.ID == o.ID }) {
			orders = append(orders, o)
		}
	}
	slices.SortFunc(orders, func(a, b sale.Order) int { return b.CreatedAt.Compare(a.CreatedAt) })
	return orders[:min(len(orders), ledger.MaxFound)], err
}

// History returns an order with its changes. One that is queued has none yet.
func (s *Store) History(ctx context.Context, id sale.OrderID) (sale.Order, []ledger.Step, error) {
	recorded, err := s.Ledger.Order(ctx, id)
	if errors.Is(err, sale.ErrOrderNotFound) {
		o, err := s.Order(ctx, id)
		return o, nil, err
	}
	if err != nil {
		return sale.Order{}, nil, err
	}
	history, err := s.Ledger.History(ctx, recorded)
	return recorded.Order, history, err
}

// RemoveRehearsal deletes a rehearsal from both stores.
func (s *Store) RemoveRehearsal(ctx context.Context, slug string) error {
	if err := s.Ledger.RemoveRehearsal(ctx, slug); err != nil {
		return err
	}
	return s.removeGate(ctx, slug, s.Gate.Standings(ctx, []string{slug})[0])
}
