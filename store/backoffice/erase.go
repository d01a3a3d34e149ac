package backoffice

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"strings"

	"doorbuster/sale"
	"doorbuster/store/cached"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

// Erasure contains the options that apply to every erasure of personal data.
type Erasure struct {
	By     sale.Actor
	DryRun bool
}

// Erased summarises an erasure. After a dry run, it describes what a real run would do.
type Erased struct {
	Orders int64
	// ConfirmedWithMetadata is the number of confirmed orders that lose their metadata. The metadata may contain a
	// delivery address that the shop still needs.
	ConfirmedWithMetadata int64
	KeptOrders            int64    // the orders of buyers who are not erased, when a whole sale is erased
	LiveSales             []string // the sales that are not closed, and in which the buyer has an order
}

func (e *Erased) count(o sale.Order) {
	if o.HasPersonalData() {
		e.Orders++
	}
	if o.Status == sale.Confirmed && o.Metadata != "" {
		e.ConfirmedWithMetadata++
	}
}

// EraseBuyer removes a buyer's ID, identities, metadata and notes from the orders of all closed sales. Unless
// closedOnly is true, it returns an error if the buyer has an order in a sale that is not closed. If EraseBuyer is
// interrupted, calling it again finishes the work.
func (o *Office) EraseBuyer(ctx context.Context, buyer string, closedOnly bool, e Erasure) (total Erased, err error) {
	sales, err := o.ledger.UnarchivedSales(ctx)
	if err != nil {
		return Erased{}, err
	}
	if total.LiveSales, err = o.liveSalesOf(ctx, sales, buyer); err != nil {
		return Erased{}, err
	}
	if len(total.LiveSales) > 0 && !closedOnly {
		const detail = "the buyer has an order in the sale %s, which has not closed; " +
			"try again after that sale has closed, or erase the buyer only in the closed sales"
		return Erased{}, sale.Errorf(sale.BuyerInUse, detail, total.LiveSales[0])
	}
	closed, err := o.ledger.ArchivedSalesOf(ctx, buyer)
	if err != nil {
		return Erased{}, err
	}
	for _, current := range sales {
		if current.Closed {
			closed = append(closed, current.Slug)
		}
	}
	slices.Sort(closed)
	for _, slug := range slices.Compact(closed) {
		if err := unlessDeleted(o.eraseBuyerIn(ctx, slug, buyer, e, &total)); err != nil {
			return total, err
		}
	}
	if e.DryRun {
		return total, nil
	}
	return total, errors.Join(o.ledger.EraseBlockedBuyer(ctx, buyer), o.ledger.Purge(ctx))
}

// liveSalesOf returns the slugs of the sales that are not closed and in which the buyer has an order. The gate is read
// first and the ledger second. So an order is found even if a worker records the order between the two reads.
func (o *Office) liveSalesOf(
	ctx context.Context, sales []ledger.UnarchivedSale, buyer string,
) (slugs []string, err error) {
	for _, current := range sales {
		if current.Closed {
			continue
		}
		atGate, err := o.gate.BuyerOrders(ctx, current.Slug, buyer, 1)
		if err != nil {
			return nil, err
		}
		recorded, err := o.ledger.BuyerOrders(ctx, current.Slug, buyer, 1)
		switch {
		case errors.Is(err, sale.ErrSaleNotFound): // the sale has just been deleted
		case err != nil:
			return nil, err
		case len(atGate.Orders)+len(recorded) > 0:
			slugs = append(slugs, current.Slug)
		case atGate.Phase != gate.Ready:
			return nil, sale.ErrRebuilding
		}
	}
	return slugs, nil
}

func (o *Office) eraseBuyerIn(ctx context.Context, slug, buyer string, e Erasure, total *Erased) error {
	closed, err := o.ledger.Sale(ctx, slug)
	if err != nil {
		return err
	}
	if err := o.commands.RecordAllReceipts(ctx, slug); err != nil {
		return err
	}
	found, err := o.ledger.OrdersOf(ctx, slug, []string{buyer})
	if err != nil {
		return err
	}
	selected, before := sale.OneBuyer(slug, buyer), total.Orders
	found = slices.DeleteFunc(found, func(r ledger.RecordedOrder) bool { return !selected(r.Buyer) })
	orders := make([]sale.Order, len(found))
	for i, r := range found {
		total.count(r.Order)
		orders[i] = r.Order
	}
	if e.DryRun {
		return nil
	}
	if err := o.beginErasure(ctx, closed, e, total.Orders-before); err != nil {
		return err
	}
	o.logErasing(slug, e, orders)
	if err := o.ledger.EraseBuyer(ctx, slug, buyer); err != nil {
		return err
	}
	// Remove all of the buyer's orders from the cache, because an earlier attempt may have failed before this step.
	list := cached.SaleBuyer{Slug: slug, Buyer: buyer}
	return errors.Join(o.cached.ForgetOrders(ctx, orders), o.cached.ClosedLists.Forget(ctx, list))
}

// EraseSale removes the ID, metadata and notes of every buyer in a closed sale. If keepConfirmed is true, it skips each
// buyer who has a confirmed order or a refund due. If EraseSale is interrupted, calling it again finishes the work.
func (o *Office) EraseSale(ctx context.Context, slug string, keepConfirmed bool, e Erasure) (total Erased, err error) {
	closed, err := o.ledger.Sale(ctx, slug)
	if err != nil {
		return Erased{}, err
	}
	if !closed.Closed {
		const detail = "the sale is not closed, so its buyers cannot be erased; end the sale and wait until it closes"
		return Erased{}, sale.Errorf(sale.WrongStatus, detail)
	}
	if err := o.commands.RecordAllReceipts(ctx, slug); err != nil {
		return Erased{}, err
	}
	selected, err := o.buyersToErase(ctx, slug, keepConfirmed)
	if err != nil {
		return Erased{}, err
	}
	err = o.ScanOrders(ctx, slug, false, func(page []sale.Order) error {
		all := len(page)
		page = slices.DeleteFunc(page, func(order sale.Order) bool { return !selected(order.Buyer) })
		total.KeptOrders += int64(all - len(page))
		for _, order := range page {
			total.count(order)
		}
		o.logErasing(slug, e, page)
		return nil
	})
	if err != nil || e.DryRun {
		return total, err
	}
	if err := o.beginErasure(ctx, closed, e, total.Orders); err != nil {
		return total, err
	}
	return total, o.ledger.EraseBuyers(ctx, slug, selected, func(erased []sale.Order) error {
		return o.cached.ForgetOrders(ctx, erased)
	})
}

// buyersToErase returns the filter for [Office.EraseSale].
func (o *Office) buyersToErase(ctx context.Context, slug string, keepConfirmed bool) (sale.BuyerFilter, error) {
	// A buyer's ID may have 255 bytes, so store only a hash of each ID.
	hash := func(buyer string) [16]byte {
		digest := sha256.Sum256([]byte(buyer))
		return [16]byte(digest[:])
	}
	kept := map[[16]byte]bool{}
	selected := func(buyer string) bool { return !kept[hash(buyer)] }
	if !keepConfirmed {
		return selected, nil
	}
	return selected, o.ScanOrders(ctx, slug, false, func(page []sale.Order) error {
		for _, order := range page {
			if order.Status == sale.Confirmed || order.HasRefundDue() {
				kept[hash(order.Buyer)] = true
			}
		}
		return nil
	})
}

// beginErasure runs before the ledger is changed. It writes the erasure to the sale's log first, so that the log also
// shows an erasure that is interrupted.
func (o *Office) beginErasure(ctx context.Context, closed sale.Sale, e Erasure, orders int64) error {
	// A closed sale's gate normally contains no orders. But Redis may have reverted to older data that still contains
	// orders. Closing the gate again deletes those orders.
	if err := o.gate.Close(ctx, closed.Slug, closed.Head); err != nil || orders == 0 {
		return err
	}
	if err := o.ledger.IndexOrders(ctx, closed.Slug); err != nil {
		return err
	}
	_, err := o.commands.Do(ctx, closed.Slug, sale.LogErasure{By: e.By, Orders: orders})
	return err
}

// logErasing writes the IDs of orders to the process's log, unless the erasure is a dry run. If MySQL is later restored
// from a backup, an operator needs these IDs to repeat the erasure. Call logErasing before the orders are erased, so
// that a crash cannot leave an erased order out of the log.
func (o *Office) logErasing(slug string, e Erasure, orders []sale.Order) {
	var ids []string
	for _, order := range orders {
		if !e.DryRun && order.HasPersonalData() {
			ids = append(ids, string(order.ID))
		}
	}
	for chunk := range slices.Chunk(ids, 100) {
		o.log.Info("erasing the buyers of these orders", "sale", slug, "by", e.By, "orders", strings.Join(chunk, " "))
	}
}
