package store

import (
	"context"
	"slices"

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
	RefundDue          sale.Sum
	Currency           string
	Unmatched          []string       // ids and buyers that no selected order has
	IDs                []sale.OrderID // of the first that were cancelled
}

// CancelAll cancels the selected orders, queued ones too, in small transactions between which the sale goes
// on. If it is cut short, running it again finishes it.
func (s *Store) CancelAll(ctx context.Context, slug string, c Cancellation) (Cancelled, error) {
	current, err := s.ledger.Sale(ctx, slug)
	if err != nil {
		return Cancelled{}, err
	}
	total := Cancelled{Currency: current.Currency}
	unseenIDs, unseenBuyers := set(c.IDs), set(c.Buyers)
	var failure error // of an order that cannot be changed, which must not spare those after it
	err = s.visitSelected(ctx, slug, c.Selection, func(orders []sale.Order) error {
		total.Matched += int64(len(orders))
		for _, o := range orders {
			delete(unseenIDs, o.ID)
			delete(unseenBuyers, o.Buyer)
		}
		orders = slices.DeleteFunc(orders, func(o sale.Order) bool {
			return o.Status == sale.Cancelled || o.Status == sale.Failed
		})
		refusals, err := s.cancelEach(ctx, current, orders, c)
		for i, refusal := range refusals {
			switch {
			case refusal == nil:
				total.count(orders[i])
			case sale.CodeOf(refusal) == sale.WrongStatus:
				total.Confirmed++
			default:
				failure = refusal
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

// cancelEach returns for each order why it was not cancelled, or would not be, or else nil.
func (s *Store) cancelEach(
	ctx context.Context, current sale.Sale, orders []sale.Order, c Cancellation,
) ([]error, error) {
	refusals := make([]error, len(orders))
	if c.DryRun {
		for i, o := range orders {
			if o.Status == sale.Queued && current.PaymentWindow == 0 {
				o.Status = sale.Confirmed
			}
			refusals[i] = c.Cancel.Obstacle(o.Status)
		}
		return refusals, nil
	}
	var commands []sale.Command
	cancels := make([]int, len(orders)) // where each order's is among the commands
	for i, o := range orders {
		c.Cancel.ID = o.ID
		commands = append(commands, sale.RecordedFirst(o, c.Cancel)...)
		cancels[i] = len(commands) - 1
	}
	results, err := s.Commit(ctx, current.Slug, commands...)
	if err != nil {
		return nil, err
	}
	for i := range orders {
		refusals[i] = results[cancels[i]].Err
	}
	return refusals, nil
}

// count adds an order, as it was before it was cancelled.
func (c *Cancelled) count(o sale.Order) {
	c.Cancelled++
	if len(c.IDs) < ledger.MaxFound {
		c.IDs = append(c.IDs, o.ID)
	}
	if o.Status.Holds() {
		c.Units += o.Quantity
	}
	for _, p := range o.Payments {
		if p.Status == sale.Applied {
			c.RefundDue.Add(p.Amount)
		}
	}
}
