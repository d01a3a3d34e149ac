package query

import (
	"context"
	"errors"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/gate"
)

// PolledOrder is an order together with its position on the waiting list.
type PolledOrder struct {
	sale.Order
	Outlook sale.Outlook
}

// Poll returns the current state of an order. If the gate does not contain the order, Poll also looks in the ledger
// before returning "not found".
func (q *Queries) Poll(ctx context.Context, id sale.OrderID) (polled PolledOrder, err error) {
	if err := q.checkSaleOf(ctx, id); err != nil {
		return PolledOrder{}, err
	}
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
	return PolledOrder{Order: p.found.Order, Outlook: p.found.Outlook}, nil
}

// Await implements a long poll. It updates *o until the order reaches the given version, the wait time is over, or ctx
// is cancelled. If a read fails, Await returns and leaves the last known state in *o, which is still a valid answer.
func (q *Queries) Await(ctx context.Context, o *PolledOrder, version int64, wait time.Duration) {
	changed, unwatch := q.watchOrder(&o.Order)
	defer unwatch()
	timeout := time.NewTimer(wait)
	defer timeout.Stop()
	ctx, cancel := context.WithTimeout(ctx, wait+timing.BestEffortCall)
	defer cancel()
	// The first refresh catches any change that happened before watchOrder was called.
	for q.refresh(ctx, o) && o.Version < version {
		select {
		case <-changed:
		case <-timeout.C:
			// Refresh once more, because o.Outlook can change without any change to the order itself.
			q.refresh(ctx, o)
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

// Order is like [Queries.Poll], but returns only the order, without its position on the waiting list.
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

// OrderToChange looks up an order before a command, such as a payment, changes that order. A recorded order is found
// even if Redis is unreachable.
//
// A payment for an existing order must never fail with "not found". So for requests from the shop's backend,
// OrderToChange also searches the receipts if the gate cannot return the order.
func (q *Queries) OrderToChange(ctx context.Context, id sale.OrderID, backend bool) (sale.Order, error) {
	if err := q.checkSaleOf(ctx, id); err != nil {
		return sale.Order{}, err
	}
	gateCtx, cancel := context.WithTimeout(ctx, timing.BestEffortCall)
	defer cancel()
	p, gateErr := q.polls.One(gateCtx, id.Sale(), id)
	ready := gateErr == nil && p.phase == gate.Ready && p.found.Damage == nil
	switch {
	case ready && p.found.Status != "":
		return p.found.Order, nil
	case ready && !backend:
		return q.cached.OrdersMissingAtGate.Get(ctx, id)
	case backend:
		// Search the receipts first and the orders table second. An order may move from a receipt to the orders table
		// at any moment, and searching in this sequence cannot miss the order.
		o, found, err := q.ledger.FindInReceipts(ctx, id)
		if found || err != nil {
			return o, err
		}
	}
	recorded, err := q.ledger.Order(ctx, id)
	if !errors.Is(err, sale.ErrOrderNotFound) || ready {
		return recorded.Order, err
	}
	// The order is not in the ledger, and the first lookup in the gate gave no usable answer. The gate may have
	// accepted the order recently, so try again with q.Order. That method returns "not found" only if the order
	// certainly does not exist.
	return q.Order(ctx, id)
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
