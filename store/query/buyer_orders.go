package query

import (
	"context"
	"slices"
	"time"

	"doorbuster/internal/batch"
	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/ledger"
)

// maxPageBytes is roughly the largest size of a page of orders. A page of very large orders ends early.
const maxPageBytes = 2 << 20

// BuyerPage is one page of a buyer's orders in all sales, newest first.
type BuyerPage struct {
	Orders []sale.Order
	Next   string // the cursor for the next page, or "" at the end of the list
	// GateErr is set if a gate could not be read. The page may then lack orders that are not recorded yet.
	GateErr error
}

// OrdersInAllSales returns up to limit of a buyer's orders, starting after the cursor "after".
func (q *Queries) OrdersInAllSales(ctx context.Context, buyer, after string, limit int) (page BuyerPage, err error) {
	list := "orders of " + buyer
	start := sale.ListCursor{Number: time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC).UnixMilli()}
	at, err := sale.ParseListCursor(list, after, start)
	if err != nil {
		return page, err
	}
	if err := q.buyerReads.Enter(ctx); err != nil {
		return page, err
	}
	defer q.buyerReads.Leave()

	sales, err := q.ledger.UnarchivedSales(ctx)
	if err != nil {
		return page, err
	}
	// Read the gates first and the ledger second. So an order is found even if a worker records the order between the
	// two reads.
	queued, gateErr := q.queuedOrders(ctx, sales, buyer)
	orders, err := q.ledger.OrdersInAllSales(ctx, buyer, sales, at, limit+1)
	if err != nil {
		return page, err
	}
	orders = append(orders, queued...)

	// The sort is stable, so the recorded copy of an order comes before the gate's copy, and Compact keeps it.
	slices.SortStableFunc(orders, func(a, b sale.Order) int {
		return ledger.NewestFirst(ledger.CursorAt(&a), ledger.CursorAt(&b))
	})
	orders = slices.CompactFunc(orders, func(a, b sale.Order) bool { return a.ID == b.ID })
	orders = slices.DeleteFunc(
		orders,
		func(o sale.Order) bool { return ledger.NewestFirst(ledger.CursorAt(&o), at) <= 0 },
	)

	n := batch.Fit(orders[:min(limit, len(orders))], maxPageBytes, (*sale.Order).Size)
	page = BuyerPage{Orders: orders[:n], GateErr: gateErr}
	if n < len(orders) {
		page.Next = ledger.CursorAt(&orders[n-1]).Encode(list)
	}
	return page, nil
}

// queuedOrders returns the buyer's orders that are not recorded yet. It looks only at the buyer's latest orders in each
// sale.
func (q *Queries) queuedOrders(
	ctx context.Context, sales []ledger.UnarchivedSale, buyer string,
) (queued []sale.Order, err error) {
	ctx, cancel := context.WithTimeout(ctx, timing.RedisIO/2)
	defer cancel()
	var live []string
	for _, s := range sales {
		if !s.Closed {
			live = append(live, s.Slug)
		}
	}
	slugs, err := q.gate.SalesOfBuyer(ctx, live, buyer)
	for _, slug := range slugs {
		list, failure := q.gate.BuyerOrders(ctx, slug, buyer, sale.MaxEndedOrders)
		if failure != nil {
			err = failure
		}
		isRecorded := func(o sale.Order) bool { return o.Status != sale.Queued }
		queued = append(queued, slices.DeleteFunc(list.Orders, isRecorded)...)
	}
	return queued, err
}
