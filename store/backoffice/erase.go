package backoffice

import (
	"context"
	"errors"

	"doorbuster/sale"
	"doorbuster/store/cached"
	"doorbuster/store/gate"
)

// EraseBuyer takes a buyer's id and metadata out of every closed sale, and returns how many orders had them. If it
// is cut short, running it again finishes it.
func (o *Office) EraseBuyer(ctx context.Context, buyer string) (orders int, err error) {
	sales, err := o.ledger.Sales(ctx)
	if err != nil {
		return 0, err
	}
	for _, current := range sales {
		if err := o.checkNoLiveOrders(ctx, current, buyer); err != nil {
			return 0, err
		}
	}
	for _, current := range sales {
		if !current.Closed {
			continue
		}
		erased, err := o.eraseInSale(ctx, current, buyer)
		if err != nil {
			return orders, err
		}
		orders += erased
	}
	return orders, o.ledger.Purge(ctx)
}

// checkNoLiveOrders refuses a buyer who has an order in the sale, if that is live. The gate is read first, so that an
// order which is being recorded is not missed.
func (o *Office) checkNoLiveOrders(ctx context.Context, current sale.Sale, buyer string) error {
	if current.Closed {
		return nil
	}
	atGate, err := o.gate.BuyerOrders(ctx, current.Slug, buyer, 1)
	if err != nil {
		return err
	}
	recorded, err := o.ledger.BuyerOrders(ctx, current.Slug, buyer)
	switch {
	case err != nil:
		return err
	case len(atGate.Orders)+len(recorded) > 0:
		return sale.Errorf(sale.BuyerInUse, "the buyer has an order in the sale %s, which has not closed", current.Slug)
	case atGate.Phase != gate.Ready:
		return sale.ErrRebuilding
	}
	return nil
}

func (o *Office) eraseInSale(ctx context.Context, closed sale.Sale, buyer string) (orders int, err error) {
	slug := closed.Slug
	if err := o.commands.RecordAllReceipts(ctx, slug); err != nil {
		return 0, err
	}
	ids, err := o.ledger.Erase(ctx, slug, buyer)
	if err != nil {
		return 0, err
	}
	return len(ids), errors.Join(
		o.gate.Close(ctx, slug, closed.Head), // in case Redis has gone back to before the sale closed
		o.cached.ClosedOrders.Forget(ctx, ids...),
		o.cached.OrdersMissingAtGate.Forget(ctx, ids...),
		o.cached.ClosedLists.Forget(ctx, cached.SaleBuyer{Slug: slug, Buyer: buyer}),
	)
}
