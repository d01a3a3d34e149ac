package store

import (
	"context"
	"errors"
	"time"

	"doorbuster/sale"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

// ErrRebuilding says that a live sale's gate cannot answer yet.
var ErrRebuilding = &sale.Error{Code: sale.Unavailable, Detail: "the sale is being reloaded; send the same request again"}

// fallbackTimeout is what is left of a request's five seconds after [GateTimeout].
const fallbackTimeout = 2 * time.Second

// withoutGate explains a gate that is not ready. It returns nil for a closed
// sale, whose reads go to the ledger.
func (s *Store) withoutGate(ctx context.Context, slug string, phase gate.Phase, backend bool) error {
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

// Unreserved answers a request that met no ready gate. At best it is a replay
// in a closed sale.
func (s *Store) Unreserved(ctx context.Context, r sale.Request, phase gate.Phase) sale.Result {
	ctx, cancel := context.WithTimeout(ctx, fallbackTimeout)
	defer cancel()
	if err := s.withoutGate(ctx, r.ID.Sale(), phase, r.Backend); err != nil {
		return sale.Result{Err: err}
	}
	o, err := s.cached.closedOrders.Get(ctx, r.ID)
	if errors.Is(err, sale.ErrOrderNotFound) {
		err = sale.ErrSaleEnded
	}
	if err != nil {
		return sale.Result{Err: err}
	}
	return r.Replay(o)
}

type poll struct {
	phase gate.Phase
	order *sale.Order
}

func (s *Store) poll(ctx context.Context, slug string, ids []sale.OrderID) ([]poll, error) {
	at, orders, err := s.Gate.Orders(ctx, slug, ids)
	polls := make([]poll, len(orders))
	for i := range orders {
		polls[i] = poll{at.Phase, &orders[i]}
	}
	return polls, err
}

// Order returns an order as it is now. Nobody is told that an order does not
// exist until the ledger has said so too.
func (s *Store) Order(ctx context.Context, id sale.OrderID) (sale.Order, error) {
	p, err := s.polls.One(ctx, id.Sale(), id)
	switch {
	case err != nil:
		return sale.Order{}, err
	case p.phase == gate.Ready && p.order.Status != "":
		return *p.order, nil
	case p.phase == gate.Ready:
		return s.cached.strays.Get(ctx, id)
	}
	ctx, cancel := context.WithTimeout(ctx, fallbackTimeout)
	defer cancel()
	if err := s.withoutGate(ctx, id.Sale(), p.phase, true); errors.Is(err, sale.ErrSaleNotFound) {
		return sale.Order{}, sale.ErrOrderNotFound
	} else if err != nil {
		return sale.Order{}, err
	}
	return s.cached.closedOrders.Get(ctx, id)
}

// BuyerOrders returns a buyer's orders in a sale, oldest first, queued ones too.
func (s *Store) BuyerOrders(ctx context.Context, slug, buyer string, backend bool) ([]sale.Order, error) {
	if !sale.ValidSlug(slug) {
		return nil, sale.ErrSaleNotFound
	}
	basket, err := s.Gate.Basket(ctx, slug, buyer, ledger.MaxListed)
	switch {
	case err != nil:
		return nil, err
	case basket.Concealed && !backend:
		return nil, sale.ErrSaleNotFound
	case basket.Phase == gate.Ready:
		return basket.Orders, nil
	}
	if err := s.withoutGate(ctx, slug, basket.Phase, backend); err != nil {
		return nil, err
	}
	return s.cached.closedLists.Get(ctx, saleBuyer{slug, buyer})
}
