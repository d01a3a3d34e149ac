package backoffice

import (
	"context"
	"errors"

	"doorbuster/sale"
	"doorbuster/store/cached"
	"doorbuster/store/gate"
)

// EraseBuyer removes a buyer's ID and metadata from the orders of all closed sales, and returns the number of changed
// orders. It returns an error if the buyer has an order in a sale that is not closed. If EraseBuyer is interrupted,
// calling it again finishes the work.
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

// checkNoLiveOrders returns an error if the sale is not closed and the buyer has an order in the sale. The gate is read
// first and the ledger second. So an order is found even if a worker records the order between the two reads.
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
		return sale.Errorf(sale.BuyerInUse,
			"the buyer has an order in the sale %s, which has not closed; try again after that sale has closed",
			current.Slug)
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
		// The sale is closed, so its gate is normally closed too and contains no orders. But Redis may have reverted to
		// older data that still contains the buyer's orders. Closing the gate again deletes those orders.
		o.gate.Close(ctx, slug, closed.Head),
		o.cached.ClosedOrders.Forget(ctx, ids...),
		o.cached.OrdersMissingAtGate.Forget(ctx, ids...),
		o.cached.ClosedLists.Forget(ctx, cached.SaleBuyer{Slug: slug, Buyer: buyer}),
	)
}
