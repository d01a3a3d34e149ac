package backoffice

import (
	"context"
	"maps"
	"slices"

	"doorbuster/sale"
	"doorbuster/store/ledger"
)

// Selection is a filter for the orders of one sale. An order must match every field that is not empty.
type Selection struct {
	IDs    []sale.OrderID
	Buyers []string
	SKU    string // matches an order that has a line with this SKU
}

// exclusionFilter returns a function that reports whether an order does not match the selection.
func (s Selection) exclusionFilter() func(sale.Order) bool {
	ids, buyers := set(s.IDs), set(s.Buyers)
	return func(order sale.Order) bool {
		otherID := len(ids) > 0 && !ids[order.ID]
		otherBuyer := len(buyers) > 0 && !buyers[order.Buyer]
		otherSKU := s.SKU != "" && order.Lines.Of(s.SKU).Quantity == 0
		return otherID || otherBuyer || otherSKU
	}
}

// visitSelected calls visit with batches of the selected orders, and passes each order once. The gate is read first and
// the ledger second. So an order is found even if a worker records the order between the two reads.
func (o *Office) visitSelected(
	ctx context.Context, slug string, selection Selection, visit func([]sale.Order) error,
) error {
	excluded := selection.exclusionFilter()
	visitAmong := func(orders []sale.Order) error {
		for chunk := range slices.Chunk(slices.DeleteFunc(orders, excluded), sale.MaxEntryOrders) {
			if err := visit(chunk); err != nil {
				return err
			}
		}
		return nil
	}

	pending, err := o.gate.Pending(ctx, slug)
	if err != nil {
		return err
	}
	queued := map[sale.OrderID]sale.Order{}
	for _, order := range o.commands.ReadableOrders(slug, pending) {
		queued[order.ID] = order
	}
	err = o.visitCandidates(ctx, slug, selection, func(page []ledger.RecordedOrder) error {
		orders := make([]sale.Order, len(page))
		for i, r := range page {
			orders[i] = r.Order
			delete(queued, r.ID)
		}
		return visitAmong(orders)
	})
	if err != nil {
		return err
	}
	return visitAmong(slices.Collect(maps.Values(queued)))
}

// visitCandidates calls visit with the recorded orders that may match the selection. If possible, the orders are found
// by ID or by buyer. Otherwise the whole sale is scanned.
func (o *Office) visitCandidates(
	ctx context.Context, slug string, selection Selection, visit func([]ledger.RecordedOrder) error,
) (err error) {
	var found []ledger.RecordedOrder
	switch {
	case len(selection.IDs) > 0:
		found, err = o.ledger.Orders(ctx, slug, slices.Collect(maps.Keys(set(selection.IDs))))
	case len(selection.Buyers) > 0:
		found, err = o.ledger.OrdersOf(ctx, slug, selection.Buyers)
	default:
		return o.ledger.Scan(ctx, slug, true, visit)
	}
	if err != nil {
		return err
	}
	return visit(found)
}

func set[T comparable](list []T) map[T]bool {
	members := make(map[T]bool, len(list))
	for _, member := range list {
		members[member] = true
	}
	return members
}
