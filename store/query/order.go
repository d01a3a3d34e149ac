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

// PolledOrder is an order as a poll shows it.
type PolledOrder struct {
	sale.Order
	Ahead *int64 // of one that waits, unless its draw is yet to come
}

// Poll returns an order as it is now. Nobody is told that an order does not exist until the ledger has said
// so too.
func (q *Queries) Poll(ctx context.Context, id sale.OrderID) (polled PolledOrder, err error) {
	p, err := q.polls.One(ctx, id.Sale(), id)
	switch {
	case err != nil:
		return PolledOrder{}, err
	case p.phase != gate.Ready:
		polled.Order, err = q.orderWithoutGate(ctx, id, p.phase)
		return polled, err
	case p.found.Damage != nil:
		return PolledOrder{}, p.found.Damage
	case p.found.Status == "":
		polled.Order, err = q.cached.OrdersMissingAtGate.Get(ctx, id)
		return polled, err
	}
	return PolledOrder{Order: p.found.Order, Ahead: p.found.Ahead}, nil
}

// Await keeps a polled order up to date until it has that version, time is up or ctx ends. If a look fails, the
// state in hand is still a true answer.
func (q *Queries) Await(ctx context.Context, o *PolledOrder, version int64, wait time.Duration) {
	changed, unwatch := q.watchOrder(&o.Order)
	defer unwatch()
	timeout := time.NewTimer(wait)
	defer timeout.Stop()
	ctx, cancel := context.WithTimeout(ctx, wait+timing.BestEffortCall)
	defer cancel()
	// The first look is for a change that came before the watch.
	for q.refresh(ctx, o) && o.Version < version {
		select {
		case <-changed:
		case <-timeout.C:
			q.refresh(ctx, o) // since those who are ahead leave without a change to this one
			return
		case <-ctx.Done():
			return
		}
	}
}

func (q *Queries) refresh(ctx context.Context, o *PolledOrder) (ok bool) {
	latest, err := q.Poll(ctx, o.ID)
	if err == nil {
		*o = latest
	}
	return err == nil
}

// Order is [Queries.Poll] for the order alone.
func (q *Queries) Order(ctx context.Context, id sale.OrderID) (sale.Order, error) {
	polled, err := q.Poll(ctx, id)
	return polled.Order, err
}

func (q *Queries) orderWithoutGate(ctx context.Context, id sale.OrderID, phase gate.Phase) (sale.Order, error) {
	ctx, cancel := context.WithTimeout(ctx, timing.MySQLAfterGate)
	defer cancel()
	closed, err := q.closedSale(ctx, id.Sale(), phase, true)
	if errors.Is(err, sale.ErrSaleNotFound) {
		return sale.Order{}, sale.ErrOrderNotFound
	}
	if err != nil {
		return sale.Order{}, err
	}
	return q.closedOrder(ctx, closed, id)
}

// OrderToChange returns an order that a command is to act on. A recorded one needs MySQL alone. Money must never
// meet a false "not found", so for the backend a receipt will do for one that Redis cannot show.
func (q *Queries) OrderToChange(ctx context.Context, id sale.OrderID, backend bool) (sale.Order, error) {
	gateCtx, cancel := context.WithTimeout(ctx, timing.BestEffortCall)
	defer cancel()
	p, gateErr := q.polls.One(gateCtx, id.Sale(), id)
	ready := gateErr == nil && p.phase == gate.Ready && p.found.Damage == nil
	switch {
	case ready && p.found.Status != "":
		return p.found.Order, nil
	case ready && !backend:
		return q.cached.OrdersMissingAtGate.Get(ctx, id)
	case backend: // a receipt is deleted only once its orders are recorded, so it is looked for first
		o, found, err := q.ledger.FindInReceipts(ctx, id)
		if found || err != nil {
			return o, err
		}
	}
	recorded, err := q.ledger.Order(ctx, id)
	if !errors.Is(err, sale.ErrOrderNotFound) || ready {
		return recorded.Order, err
	}
	return q.Order(ctx, id) // which says whether that is certain
}

// BuyerOrders returns a buyer's orders in a sale, oldest first, queued ones too.
func (q *Queries) BuyerOrders(ctx context.Context, slug, buyer string, backend bool) ([]sale.Order, error) {
	if !sale.ValidSlug(slug) {
		return nil, sale.ErrSaleNotFound
	}
	list, err := q.gate.BuyerOrders(ctx, slug, buyer, ledger.MaxListed)
	switch {
	case err != nil:
		q.gate.MarkDirtyIfDamaged(ctx, slug, err)
		return nil, err
	case list.HiddenFromPublic && !backend && len(list.Orders) == 0: // a member who has ordered early knows of it
		return nil, sale.ErrSaleNotFound
	case list.Phase == gate.Ready:
		return list.Orders, nil
	}
	closed, err := q.closedSale(ctx, slug, list.Phase, backend)
	if err != nil {
		return nil, err
	}
	return q.closedList(ctx, closed, buyer)
}

type pollResult struct {
	phase gate.Phase
	found *gate.StoredOrder
}

func (q *Queries) pollBatch(ctx context.Context, slug string, ids []sale.OrderID) ([]pollResult, error) {
	status, found, err := q.gate.Orders(ctx, slug, ids)
	damage := err
	polls := make([]pollResult, len(found))
	for i := range found {
		polls[i] = pollResult{phase: status.Phase, found: &found[i]}
		if found[i].Damage != nil {
			damage = found[i].Damage
		}
	}
	q.gate.MarkDirtyIfDamaged(ctx, slug, damage)
	return polls, err
}
