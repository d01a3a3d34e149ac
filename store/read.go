package store

import (
	"context"
	"errors"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

// ErrRebuilding says that a live sale's gate cannot answer yet.
var ErrRebuilding = &sale.Error{
	Code:   sale.Unavailable,
	Detail: "the sale is being reloaded; send the same request again",
}

// checkClosed returns nil if a gate is not ready because its sale is closed, and reads go to the ledger.
// Otherwise it returns the answer for the caller.
func (s *Store) checkClosed(ctx context.Context, slug string, phase gate.Phase, backend bool) error {
	if phase == gate.Closed && backend {
		return nil
	}
	current, err := s.cached.sales.Get(ctx, slug)
	switch {
	case err != nil:
		return err
	case !backend && current.Concealed(time.Now()):
		return sale.ErrSaleNotFound
	case current.Closed || phase == gate.Closed:
		return nil
	}
	return ErrRebuilding
}

type poll struct {
	phase gate.Phase
	found *gate.Found
}

func (s *Store) poll(ctx context.Context, slug string, ids []sale.OrderID) ([]poll, error) {
	at, found, err := s.gate.Orders(ctx, slug, ids)
	damage := err
	polls := make([]poll, len(found))
	for i := range found {
		polls[i] = poll{phase: at.Phase, found: &found[i]}
		if found[i].Damage != nil {
			damage = found[i].Damage
		}
	}
	s.condemnIfDamaged(ctx, slug, damage)
	return polls, err
}

// Order returns an order as it is now. Nobody is told that an order does not exist until the ledger has said
// so too.
func (s *Store) Order(ctx context.Context, id sale.OrderID) (sale.Order, error) {
	p, err := s.polls.One(ctx, id.Sale(), id)
	switch {
	case err != nil:
		return sale.Order{}, err
	case p.phase != gate.Ready:
		return s.orderWithoutGate(ctx, id, p.phase)
	case p.found.Damage != nil:
		return sale.Order{}, p.found.Damage
	case p.found.Status == "":
		return s.cached.strays.Get(ctx, id)
	}
	return p.found.Order, nil
}

func (s *Store) orderWithoutGate(ctx context.Context, id sale.OrderID, phase gate.Phase) (sale.Order, error) {
	ctx, cancel := context.WithTimeout(ctx, timing.AfterGate)
	defer cancel()
	err := s.checkClosed(ctx, id.Sale(), phase, true)
	if errors.Is(err, sale.ErrSaleNotFound) {
		return sale.Order{}, sale.ErrOrderNotFound
	}
	if err != nil {
		return sale.Order{}, err
	}
	return s.cached.closedOrders.Get(ctx, id)
}

// BuyerOrders returns a buyer's orders in a sale, oldest first, queued ones too.
func (s *Store) BuyerOrders(ctx context.Context, slug, buyer string, backend bool) ([]sale.Order, error) {
	if !sale.ValidSlug(slug) {
		return nil, sale.ErrSaleNotFound
	}
	list, err := s.gate.BuyerOrders(ctx, slug, buyer, ledger.MaxListed)
	switch {
	case err != nil:
		s.condemnIfDamaged(ctx, slug, err)
		return nil, err
	case list.Concealed && !backend:
		return nil, sale.ErrSaleNotFound
	case list.Phase == gate.Ready:
		return list.Orders, nil
	}
	if err := s.checkClosed(ctx, slug, list.Phase, backend); err != nil {
		return nil, err
	}
	return s.cached.closedLists.Get(ctx, saleBuyer{slug: slug, buyer: buyer})
}
