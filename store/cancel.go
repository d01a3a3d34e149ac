package store

import (
	"context"
	"maps"
	"slices"

	"doorbuster/sale"
	"doorbuster/store/ledger"
)

// Selection names orders of one sale. An order must match each part that is set.
type Selection struct {
	IDs    []sale.OrderID
	Buyers []string
	SKU    string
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

// CancelAll cancels the selected orders, queued ones too, in small transactions
// between which the sale goes on. If it is cut short, running it again finishes it.
func (s *Store) CancelAll(ctx context.Context, slug string, selection Selection, cancel sale.Cancel, dryRun bool) (total Cancelled, err error) {
	current, err := s.Ledger.Sale(ctx, slug)
	if err != nil {
		return total, err
	}
	total.Currency = current.Currency
	unseenIDs, unseenBuyers := set(selection.IDs), set(selection.Buyers)
	err = s.each(ctx, slug, selection, func(orders []sale.Order) error {
		total.Matched += int64(len(orders))
		for _, o := range orders {
			delete(unseenIDs, o.ID)
			delete(unseenBuyers, o.Buyer)
		}
		var commands []sale.Command
		var last []int // for each order, its cancel among the commands
		orders = slices.DeleteFunc(orders, func(o sale.Order) bool { return o.Status == sale.Cancelled || o.Status == sale.Failed })
		for _, o := range orders {
			cancel.ID = o.ID
			commands = append(commands, sale.After(o, cancel)...)
			last = append(last, len(commands)-1)
		}
		if dryRun {
			commands = nil
		}
		results, err := s.Commit(ctx, slug, commands...)
		for i := 0; i < len(orders) && err == nil; i++ {
			o := orders[i]
			if o.Status == sale.Queued && current.PaymentWindow == 0 {
				o.Status = sale.Confirmed
			}
			refusal := cancel.Obstacle(o.Status)
			if !dryRun {
				refusal = results[last[i]].Err
			}
			err = total.count(o, refusal)
		}
		return err
	})
	for id := range unseenIDs {
		unseenBuyers[string(id)] = true
	}
	total.Unmatched = slices.Sorted(maps.Keys(unseenBuyers))
	return total, err
}

// count adds an order, as it was before the attempt to cancel it.
func (c *Cancelled) count(o sale.Order, refusal error) error {
	if sale.CodeOf(refusal) == sale.WrongStatus {
		c.Confirmed++
		return nil
	}
	if refusal != nil {
		return refusal
	}
	if c.Cancelled++; len(c.IDs) < ledger.MaxFound {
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
	return nil
}

// each visits the selected orders once each, a few at a time. The gate is read
// before the ledger, so an order that moves from one to the other is not missed.
func (s *Store) each(ctx context.Context, slug string, selection Selection, visit func([]sale.Order) error) error {
	ids, buyers := set(selection.IDs), set(selection.Buyers)
	visitSelected := func(orders []sale.Order) error {
		orders = slices.DeleteFunc(orders, func(o sale.Order) bool {
			return len(ids) > 0 && !ids[o.ID] || len(buyers) > 0 && !buyers[o.Buyer] || selection.SKU != "" && o.SKU != selection.SKU
		})
		for chunk := range slices.Chunk(orders, sale.MaxEntryOrders) {
			if err := visit(chunk); err != nil {
				return err
			}
		}
		return nil
	}
	queued, err := s.Gate.Pending(ctx, slug)
	if err != nil {
		return err
	}
	visitRecorded := func(page []ledger.Recorded) error {
		orders := make([]sale.Order, len(page))
		for i, r := range page {
			orders[i] = r.Order
			delete(queued, r.ID)
		}
		return visitSelected(orders)
	}
	var found []ledger.Recorded
	switch {
	case len(ids) > 0:
		found, err = s.Ledger.Orders(ctx, slug, slices.Collect(maps.Keys(ids)))
	case len(buyers) > 0:
		found, err = s.Ledger.OrdersOf(ctx, slug, selection.Buyers)
	default:
		err = s.Ledger.Scan(ctx, slug, visitRecorded)
	}
	if err == nil {
		err = visitRecorded(found)
	}
	if err != nil {
		return err
	}
	return visitSelected(slices.Collect(maps.Values(queued)))
}

func set[T comparable](list []T) map[T]bool {
	members := make(map[T]bool, len(list))
	for _, member := range list {
		members[member] = true
	}
	return members
}
