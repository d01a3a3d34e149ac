package backoffice

import (
	"context"
	"slices"
	"time"

	"doorbuster/sale"
)

// Cancellation is a request to cancel many orders of one sale.
type Cancellation struct {
	Selection
	Cancel sale.Cancel // the command to run for each selected order; CancelAll sets Cancel.ID to the order's ID
	DryRun bool
}

// The Cancelled type summarises the result of a [Cancellation]. After a dry run, it describes what a real run would do.
type Cancelled struct {
	Matched, Cancelled int64
	Confirmed          int64 // confirmed orders that were skipped, because even_if_confirmed was not set
	Units              int64 // the number of units that the cancelled orders held
	WithOtherLines     int64 // cancelled orders that also had lines for SKUs other than the selected SKU
	RefundDue          sale.Sum
	Currency           string
	Unmatched          []string       // the requested order IDs and buyers that matched no order
	IDs                []sale.OrderID // the IDs of the cancelled orders; only the first maxCancelledIDs IDs are kept
}

// CancelAll cancels the selected orders, including orders that are not recorded yet. It uses small transactions, so the
// sale can take new orders between the transactions. If CancelAll is interrupted, calling it again finishes the work.
func (o *Office) CancelAll(ctx context.Context, slug string, c Cancellation) (Cancelled, error) {
	current, err := o.ledger.Catalogue(ctx, slug)
	if err != nil {
		return Cancelled{}, err
	}
	total := Cancelled{Currency: current.Sale.Currency}
	unseenIDs, unseenBuyers := set(c.IDs), set(c.Buyers)
	// If one order cannot be cancelled, continue with the other orders, and return the error at the end.
	var failure error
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
			default: // the order has failed in the meantime, or someone else has cancelled it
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

// cancelEach cancels the orders, and returns one result for each order. In a dry run it only computes the results.
func (o *Office) cancelEach(
	ctx context.Context, current sale.Catalogue, orders []sale.Order, c Cancellation,
) ([]sale.Result, error) {
	var commands []sale.Command
	cancelIndexes := make([]int, len(orders)) // commands[cancelIndexes[i]] is the command that cancels orders[i]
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

// dryRun returns the results that the commands would have. It runs the same decision code as the ledger, but stores
// nothing.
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

// count adds one cancelled order to the totals. Pass the order's state from before the cancellation.
func (c *Cancelled) count(order sale.Order, selectedSKU string) {
	c.Cancelled++
	if selectedSKU != "" && len(order.Lines) > 1 {
		c.WithOtherLines++
	}
	if len(c.IDs) < maxCancelledIDs {
		c.IDs = append(c.IDs, order.ID)
	}
	if order.Status.Holds() {
		c.Units += order.Lines.Quantity()
	}
	c.RefundDue.Add(order.Paid())
}

// maxCancelledIDs limits the length of the list of IDs in the result.
const maxCancelledIDs = 1000
