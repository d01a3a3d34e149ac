package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/sale"
)

// The ledger does not know of queued orders. These commands must not overlook them, and so record them first.

// Amend gives an order other lines. It takes no units or limit that the gate has promised to a queued order,
// unless Redis is away or that has only just happened.
func (s *Store) Amend(ctx context.Context, o sale.Order, amend sale.Amend) (sale.Result, error) {
	slug := o.ID.Sale()
	if o.Status == sale.Queued && amend.Version == o.Version {
		amend.Version++ // by being recorded, which is no one else's change
	}
	own, scarce := s.queuedInTheWay(ctx, o, amend.Lines)
	if err := s.Record(ctx, slug, own); err != nil {
		return sale.Result{}, err
	}
	if scarce {
		if err := s.recordPending(ctx, slug); err != nil {
			return sale.Result{}, err
		}
	}
	return s.Do(ctx, slug, sale.RecordedFirst(o, amend)...)
}

// queuedInTheWay returns the buyer's own queued orders, and whether the wishes may need the units of others'.
func (s *Store) queuedInTheWay(ctx context.Context, o sale.Order, wishes sale.Wishes) (own []sale.Order, scarce bool) {
	ctx, cancel := context.WithTimeout(ctx, timing.Glance)
	defer cancel()
	slug := o.ID.Sale()
	view, err := s.gate.Look(ctx, slug)
	if err != nil || view.Queued == 0 {
		return nil, false
	}
	if list, err := s.gate.BuyerOrders(ctx, slug, o.Buyer, MaxCommands); err == nil {
		own = slices.DeleteFunc(list.Orders, func(o sale.Order) bool { return o.Status != sale.Queued })
	}
	if view, err = s.gate.LookWithItems(ctx, slug); err != nil {
		return own, false
	}
	var units int64 // as if they all came out of one pool
	for _, wish := range wishes {
		units += wish.Quantity
	}
	isScarce := func(wish sale.Wish) bool { return view.Supply(wish.SKU).Available < units }
	return own, slices.ContainsFunc(wishes, isScarce)
}

func (s *Store) recordPending(ctx context.Context, slug string) error {
	pending, err := s.gate.Pending(ctx, slug)
	if err != nil {
		return err
	}
	return s.Record(ctx, slug, s.readable(slug, pending))
}

// ChangeItem changes an item's terms. Its pools are fixed by its first order, even by one that is still queued.
func (s *Store) ChangeItem(ctx context.Context, slug string, change sale.ChangeItem) error {
	if change.Pools != nil {
		catalogue, err := s.ledger.Catalogue(ctx, slug)
		if err != nil {
			return err
		}
		item := catalogue.Stocks().Items[change.SKU]
		if item != nil && item.Pools != *change.Pools && !item.Ordered && !catalogue.Sale.Closed {
			return s.doBehindShutGate(ctx, slug, change)
		}
	}
	_, err := s.Do(ctx, slug, change)
	return err
}

// Configure changes a sale's settings. Adding or removing a draw, or turning the line off, must see every order.
func (s *Store) Configure(ctx context.Context, slug string, configure sale.Configure) error {
	if configure.DrawAt != nil || configure.WaitingList != nil {
		current, err := s.ledger.Sale(ctx, slug)
		if err != nil {
			return err
		}
		next, _ := configure.Apply(current.Settings, time.Now())
		concernsQueued := next.HasDraw() != current.HasDraw() || current.WaitingList && !next.WaitingList
		if concernsQueued && !current.Closed && cmp.Or(current.CheckChange(next, time.Now()), next.Check()) == nil {
			return s.doBehindShutGate(ctx, slug, configure)
		}
	}
	_, err := s.Do(ctx, slug, configure)
	return err
}

// AdjustStock changes a stock. It takes away no units that a queued order has been promised.
func (s *Store) AdjustStock(ctx context.Context, slug string, adjust sale.AdjustStock) error {
	if adjust.Delta < 0 {
		return s.doBehindShutGate(ctx, slug, adjust)
	}
	_, err := s.Do(ctx, slug, adjust)
	return err
}

// RemoveItem removes an item that has never had an order, not even a queued one.
func (s *Store) RemoveItem(ctx context.Context, slug string, remove sale.RemoveItem) error {
	return s.doBehindShutGate(ctx, slug, remove)
}

// RemovePool removes a pool that no item is in.
func (s *Store) RemovePool(ctx context.Context, slug string, remove sale.RemovePool) error {
	_, err := s.doAlone(ctx, slug, remove)
	return err
}

func (s *Store) doBehindShutGate(ctx context.Context, slug string, command sale.Command) error {
	return s.behindShutGate(ctx, slug, func() error {
		_, err := s.doAlone(ctx, slug, command)
		return err
	})
}

// behindShutGate does its work once every order that has been accepted is recorded, and while none can be.
func (s *Store) behindShutGate(ctx context.Context, slug string, work func() error) (err error) {
	current, err := s.ledger.Sale(ctx, slug)
	if err != nil {
		return err
	}
	if current.Closed {
		return work()
	}
	reopen, err := s.gate.Shut(ctx, slug, timing.Request)
	if err != nil {
		return err
	}
	if reopen == nil {
		return ErrRebuilding
	}
	defer func() { err = errors.Join(err, reopen()) }()
	if err := s.recordPending(ctx, slug); err != nil {
		return err
	}
	pass, err := s.recordReceipts(ctx, slug, 0)
	if err != nil {
		return err
	}
	if !pass.finished {
		return sale.ErrBusy
	}
	return work()
}
