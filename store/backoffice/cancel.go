package backoffice

import (
	"context"
	"slices"
	"time"

	"doorbuster/sale"
	"doorbuster/store/ledger"
)

// Cancellation asks for many orders of one sale to be cancelled.
type Cancellation struct {
	Selection
	Cancel sale.Cancel // for each of them
	DryRun bool
}

// Cancelled is what cancelling many orders came to, or would come to.
type Cancelled struct {
	Matched, Cancelled int64
	Confirmed          int64 // left alone for want of even_if_confirmed
	Units              int64 // that the cancelled orders held
	WithOtherLines     int64 // cancelled orders that had more than the selected SKU
	RefundDue          sale.Sum
	Currency           string
	Unmatched          []string       // ids and buyers that no selected order has
	IDs                []sale.OrderID // of the first that were cancelled
}

// CancelAll cancels the selected orders, queued ones too, in small transactions between which the sale goes
// on. If it is cut short, running it again finishes it.
func (o *Office) CancelAll(ctx context.Context, slug string, c Cancellation) (Cancelled, error) {
	current, err := o.ledger.Catalogue(ctx, slug)
	if err != nil {
		return Cancelled{}, err
	}
	total := Cancelled{Currency: current.Sale.Currency}
	unseenIDs, unseenBuyers := set(c.IDs), set(c.Buyers)
	var failure error // of an order that cannot be changed, which must not spare those after it
	err = o.visitSelected(ctx, slug, c.Selection, func(orders []sale.Order) error {
		total.Matched += int64(len(orders))
		for _, order := range orders {
			delete(unseenIDs, order.ID)
			delete(unseenBuyers, order.Buyer)
		}
		orders = slices.DeleteFunc(orders, func(order sale.Order) bool {
			return order.Status == sale.Cancelled || order.Status == sale.Failed
		})
		results, err := o.cancelEach(ctx, current, orders, c)
		for i, r := range results {
			switch {
			case r.Err == nil && !r.Repeat:
				total.count(orders[i], c.SKU)
			case r.Order.Status == sale.Confirmed:
				total.Confirmed++
			case sale.CodeOf(r.Err) == sale.Internal:
				failure = r.Err
			default: // it has failed, or someone else has cancelled it
			}
		}
		return err
	})
	if err != nil {
		return total, err
	}
	for id := range unseenIDs {
		total.Unmatched = append(total.Unmatched, string(id))
	}
	for buyer := range unseenBuyers {
		total.Unmatched = append(total.Unmatched, buyer)
	}
	slices.Sort(total.Unmatched)
	return total, failure
}

// cancelEach returns for each order the result of cancelling it, or what that would be.
func (o *Office) cancelEach(
	ctx context.Context, current sale.Catalogue, orders []sale.Order, c Cancellation,
) ([]sale.Result, error) {
	var commands []sale.Command
	cancelIndexes := make([]int, len(orders)) // where each order's is among the commands
	for i, order := range orders {
		c.Cancel.ID = order.ID
		commands = append(commands, sale.RecordedFirst(order, c.Cancel)...)
		cancelIndexes[i] = len(commands) - 1
	}
	var all []sale.Result
	if c.DryRun {
		all = dryRun(current, orders, commands)
	} else {
		var err error
		if all, err = o.commands.Commit(ctx, current.Sale.Slug, commands...); err != nil {
			return nil, err
		}
	}
	results := make([]sale.Result, len(orders))
	for i := range orders {
		results[i] = all[cancelIndexes[i]]
	}
	return results, nil
}

// dryRun lets the ledger's own decisions say what the commands would do to the orders, and stores nothing.
func dryRun(current sale.Catalogue, orders []sale.Order, commands []sale.Command) []sale.Result {
	workingSet := sale.NewWorkingSet(current.Sale)
	workingSet.Stocks = current.Stocks()
	for _, order := range orders {
		if order.Status != sale.Queued {
			workingSet.Orders[order.ID] = order
		}
	}
	return workingSet.Decide(time.Now(), commands)
}

// count adds an order, as it was before it was cancelled.
func (c *Cancelled) count(order sale.Order, selectedSKU string) {
	c.Cancelled++
	if selectedSKU != "" && len(order.Lines) > 1 {
		c.WithOtherLines++
	}
	if len(c.IDs) < ledger.MaxFound {
		c.IDs = append(c.IDs, order.ID)
	}
	if order.Status.Holds() {
		c.Units += order.Lines.Quantity()
	}
	for _, p := range order.Payments {
		if p.CountsTowardOrder() {
			c.RefundDue.Add(p.Kept())
		}
	}
}
