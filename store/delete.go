package store

import (
	"context"
	"errors"

	"doorbuster/sale"
	"doorbuster/store/gate"
)

// Delete deletes a sale from both stores. One that has had orders must be closed, and that must be confirmed.
// If it is cut short, running it again finishes it, and so does a worker.
func (s *Store) Delete(ctx context.Context, slug string, confirmed bool) error {
	err := s.withEscrow(ctx, slug, func(escrow sale.Escrow) (unchanged bool, err error) {
		err = s.ledger.Delete(ctx, slug, confirmed, escrow)
		_, needsEscrow := errors.AsType[*sale.EscrowNeededError](err)
		return needsEscrow || sale.CodeOf(err) != "", err
	})
	if err != nil {
		return err
	}
	at, err := s.gate.Status(ctx, slug)
	if err != nil {
		return err
	}
	return errors.Join(s.removeGate(ctx, slug, at), s.Purge(ctx))
}

// Purge deletes what is left of any sale whose deletion was cut short.
func (s *Store) Purge(ctx context.Context) error { return s.ledger.Purge(ctx) }

// EraseBuyer takes a buyer's id and metadata out of every closed sale, and returns how many orders had them. If it
// is cut short, running it again finishes it.
func (s *Store) EraseBuyer(ctx context.Context, buyer string) (orders int, err error) {
	sales, err := s.ledger.Sales(ctx)
	if err != nil {
		return 0, err
	}
	for _, current := range sales {
		if err := s.checkUnused(ctx, current, buyer); err != nil {
			return 0, err
		}
	}
	for _, current := range sales {
		if !current.Closed {
			continue
		}
		erased, err := s.eraseIn(ctx, current, buyer)
		if err != nil {
			return orders, err
		}
		orders += erased
	}
	return orders, s.Purge(ctx)
}

// checkUnused refuses a buyer who has an order in the sale, if that is live. The gate is read first, so that an
// order which is being recorded is not missed.
func (s *Store) checkUnused(ctx context.Context, current sale.Sale, buyer string) error {
	if current.Closed {
		return nil
	}
	atGate, err := s.gate.BuyerOrders(ctx, current.Slug, buyer, 1)
	if err != nil {
		return err
	}
	recorded, err := s.ledger.BuyerOrders(ctx, current.Slug, buyer)
	switch {
	case err != nil:
		return err
	case len(atGate.Orders)+len(recorded) > 0:
		return sale.Errorf(sale.BuyerInUse, "the buyer has an order in the sale %s, which has not closed", current.Slug)
	case atGate.Phase != gate.Ready:
		return ErrRebuilding
	}
	return nil
}

func (s *Store) eraseIn(ctx context.Context, closed sale.Sale, buyer string) (orders int, err error) {
	slug := closed.Slug
	if err := s.recordInbox(ctx, slug); err != nil {
		return 0, err
	}
	ids, err := s.ledger.Erase(ctx, slug, buyer)
	if err != nil {
		return 0, err
	}
	return len(ids), errors.Join(
		s.gate.Close(ctx, slug, closed.Head), // in case Redis has gone back to before the sale closed
		s.cached.closedOrders.Forget(ctx, ids...),
		s.cached.ordersMissingAtGate.Forget(ctx, ids...),
		s.cached.closedLists.Forget(ctx, saleBuyer{slug: slug, buyer: buyer}),
	)
}
