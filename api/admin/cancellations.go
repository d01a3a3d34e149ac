package admin

import (
	"cmp"
	"context"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store/backoffice"
)

func (a *admin) routeCancellations() {
	cancel := rest.Operation("cancel-orders", "POST /v1/sales/{sale}/cancellations", "Cancel many orders")
	rest.Route(a.router, rest.WithTimeout(cancel, wholeSaleTimeout), a.cancelOrders)
}

type cancelOrdersInput struct {
	rest.SalePath
	Body wire.Cancellations
}

func (a *admin) cancelOrders(ctx context.Context, in *cancelOrdersInput) (*rest.Body[wire.Cancelled], error) {
	selection, err := selectionOf(in.Sale, in.Body)
	if err != nil {
		return nil, err
	}
	if in.Body.SKU != nil {
		if _, err := a.item(ctx, in.Sale, *in.Body.SKU); err != nil {
			return nil, err
		}
	}
	cancel := in.Body.Cancel(operatorOf(ctx))
	cancel.Note = in.Body.Note
	request := backoffice.Cancellation{Selection: selection, Cancel: cancel, DryRun: in.Body.DryRun}
	c, err := a.store.BackOffice.CancelAll(ctx, in.Sale, request)
	return rest.Respond(wire.Cancelled{
		DryRun:         in.Body.DryRun,
		Matched:        c.Matched,
		Cancelled:      c.Cancelled,
		Skipped:        c.Confirmed,
		Units:          c.Units,
		WithOtherLines: c.WithOtherLines,
		RefundDue:      c.RefundDue,
		Currency:       c.Currency,
		IDs:            c.IDs,
		Unmatched:      c.Unmatched,
	}, err)
}

func selectionOf(slug string, c wire.Cancellations) (backoffice.Selection, error) {
	selection := backoffice.Selection{Buyers: c.Buyers, SKU: wire.Or(c.SKU, "")}
	namesNothing := len(c.IDs)+len(c.Buyers)+len(selection.SKU) == 0
	// An empty list is refused because it would be treated as "no filter". For example, a request with a SKU and an
	// empty list of buyers would cancel the orders of all buyers for that SKU.
	if namesNothing || isEmptyNotNil(c.IDs) || isEmptyNotNil(c.Buyers) {
		return selection, sale.Errorf(sale.InvalidRequest,
			"to select the orders, send at least one of the fields 'ids', 'buyers' and 'sku'; a list must not be empty")
	}
	if err := cmp.Or(sale.CheckText("note", c.Note), sale.CheckText("sku", selection.SKU)); err != nil {
		return selection, err
	}
	for _, buyer := range c.Buyers {
		if err := sale.CheckName("each value in buyers", buyer); err != nil {
			return selection, err
		}
	}
	for i, text := range c.IDs {
		id, err := sale.ParseOrderID(text)
		if err != nil || id.Sale() != slug {
			return selection, sale.Errorf(sale.InvalidRequest, "ids[%d] is not the ID of an order in this sale", i)
		}
		selection.IDs = append(selection.IDs, id)
	}
	return selection, nil
}

func isEmptyNotNil(list []string) bool { return list != nil && len(list) == 0 }
