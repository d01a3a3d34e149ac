package backoffice

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"doorbuster/sale"
)

// BlockEverywhere blocks or unblocks a buyer in all present and future sales. If it is interrupted, calling it again
// finishes the work.
func (o *Office) BlockEverywhere(ctx context.Context, buyer string, blocked bool) error {
	if err := context.Cause(o.outdated); err != nil {
		return err
	}
	if err := o.ledger.BlockEverywhere(ctx, buyer, blocked); err != nil {
		return err
	}

	// From now on, an order that joins a waiting list is checked against the new list. Update the orders that are
	// already waiting. An empty waiting list needs the command too, because a transaction may be adding an order to it.
	sales, err := o.ledger.LiveSales(ctx)
	if err != nil {
		return err
	}
	var updates errgroup.Group
	updates.SetLimit(16)
	for _, s := range sales {
		if s.WaitingList {
			updates.Go(func() error {
				_, err := o.commands.Do(ctx, s.Slug, sale.UpdateBlock{Buyer: buyer})
				return unlessDeleted(err)
			})
		}
	}
	return updates.Wait()
}

// unlessDeleted returns the error, unless it says that the sale does not exist. Work on many sales skips a sale that
// has been deleted in the meantime.
func unlessDeleted(err error) error {
	if errors.Is(err, sale.ErrSaleNotFound) {
		return nil
	}
	return err
}
