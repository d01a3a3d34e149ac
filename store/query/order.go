package query

import (
	"context"
	"errors"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

type poll struct {
	phase gate.Phase
	found *gate.StoredOrder
}

func (s *Queries) poll(ctx context.Context, slug string, ids []sale.OrderID) ([]poll, error) {
	at, found, err := s.gate.Orders(ctx, slug, ids)
	damage := err
	polls := make([]poll, len(found))
	for i := range found {
		polls[i] = poll{phase: at.Phase, found: &found[i]}
		if found[i].Damage != nil {
			damage = found[i].Damage
		}
	}
	s.gate.MarkDirtyIfDamaged(ctx, slug, damage)
	return polls, err
}

// PolledOrder is an order as a poll shows it.
type PolledOrder struct {
	sale.Order
	Ahead *int64 // of one that waits, unless its draw is yet to come
}

// Poll returns an order as it is now. Nobody is told that an order does not exist until the ledger has said
// so too.
func (s *Queries) Poll(ctx context.Context, id sale.OrderID) (polled PolledOrder, err error) {
	p, err := s.polls.One(ctx, id.Sale(), id)
	switch {
	case err != nil:
		return PolledOrder{}, err
	case p.phase != gate.Ready:
		polled.Order, err = s.orderWithoutGate(ctx, id, p.phase)
		return polled, err
	case p.found.Damage != nil:
		return PolledOrder{}, p.found.Damage
	case p.found.Status == "":
		polled.Order, err = s.cached.OrdersMissingAtGate.Get(ctx, id)
		return polled, err
	}
	return PolledOrder{Order: p.found.Order, Ahead: p.found.Ahead}, nil
}

// Await keeps a polled order up to date until it has that version, time is up or ctx ends. If a look fails, the
// state in hand is still a true answer.
func (s *Queries) Await(ctx context.Context, o *PolledOrder, version int64, wait time.Duration) {
	changed, leave := s.watchOrder(&o.Order)
	defer leave()
	timeIsUp := time.NewTimer(wait)
	defer timeIsUp.Stop()
	ctx, cancel := context.WithTimeout(ctx, wait+timing.BestEffortCall)
	defer cancel()
	// The first look is for a change that came before the watch.
	for s.refresh(ctx, o) && o.Version < version {
		select {
		case <-changed:
		case <-timeIsUp.C:
			s.refresh(ctx, o) // since those who are ahead leave without a change to this one
			return
		case <-ctx.Done():
			return
		}
	}
}

func (s *Queries) refresh(ctx context.Context, o *PolledOrder) (ok bool) {
	latest, err := s.Poll(ctx, o.ID)
	if err == nil {
		*o = latest
	}
	return err == nil
}

// Order is [Queries.Poll] for the order alone.
func (s *Queries) Order(ctx context.Context, id sale.OrderID) (sale.Order, error) {
	polled, err := s.Poll(ctx, id)
	return polled.Order, err
}

func (s *Queries) orderWithoutGate(ctx context.Context, id sale.OrderID, phase gate.Phase) (sale.Order, error) {
	ctx, cancel := context.WithTimeout(ctx, timing.MySQLAfterGate)
	defer cancel()
	closed, err := s.closedSale(ctx, id.Sale(), phase, true)
	if errors.Is(err, sale.ErrSaleNotFound) {
		return sale.Order{}, sale.ErrOrderNotFound
	}
	if err != nil {
		return sale.Order{}, err
	}
	return s.closedOrder(ctx, closed, id)
}

// OrderToChange returns an order that a command is to act on. A recorded one needs MySQL alone. Money must never
// meet a false "not found", so for the backend a receipt will do for one that Redis cannot show.
func (s *Queries) OrderToChange(ctx context.Context, id sale.OrderID, backend bool) (sale.Order, error) {
	briefly, cancel := context.WithTimeout(ctx, timing.BestEffortCall)
	defer cancel()
	p, gateErr := s.polls.One(briefly, id.Sale(), id)
	ready := gateErr == nil && p.phase == gate.Ready && p.found.Damage == nil
	switch {
	case ready && p.found.Status != "":
		return p.found.Order, nil
	case ready && !backend:
		return s.cached.OrdersMissingAtGate.Get(ctx, id)
	case backend: // a receipt is deleted only once its orders are recorded, so it is looked for first
		o, found, err := s.ledger.FindInReceipts(ctx, id)
		if found || err != nil {
			return o, err
		}
	}
	recorded, err := s.ledger.Order(ctx, id)
	if !errors.Is(err, sale.ErrOrderNotFound) || ready {
		return recorded.Order, err
	}
	return s.Order(ctx, id) // which says whether that is certain
}

// BuyerOrders returns a buyer's orders in a sale, oldest first, queued ones too.
func (s *Queries) BuyerOrders(ctx context.Context, slug, buyer string, backend bool) ([]sale.Order, error) {
	if !sale.ValidSlug(slug) {
		return nil, sale.ErrSaleNotFound
	}
	list, err := s.gate.BuyerOrders(ctx, slug, buyer, ledger.MaxListed)
	switch {
	case err != nil:
		s.gate.MarkDirtyIfDamaged(ctx, slug, err)
		return nil, err
	case list.HiddenFromPublic && !backend && len(list.Orders) == 0: // a member who has ordered early knows of it
		return nil, sale.ErrSaleNotFound
	case list.Phase == gate.Ready:
		return list.Orders, nil
	}
	closed, err := s.closedSale(ctx, slug, list.Phase, backend)
	if err != nil {
		return nil, err
	}
	return s.closedList(ctx, closed, buyer)
}
