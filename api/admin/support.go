package admin

import (
	"cmp"
	"context"
	"net/http"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/store/ledger"
)

// BuyerPath is the input of a route about one buyer in one sale.
type BuyerPath struct {
	rest.SalePath
	Buyer string `path:"buyer"`
}

func (a *admin) routeSupport() {
	rest.Route(a.router, rest.Operation("find-orders", "GET /v1/orders", "Search all sales for orders"), a.findOrders)
	rest.Route(a.router, rest.Operation("get-order", "GET /v1/orders/{id}", "Get an order with its history"), a.getOrder)
	rest.Route(a.router, rest.Slow(rest.Operation("cancel-orders", "POST /v1/sales/{sale}/cancellations", "Cancel many orders"), longWork), a.cancelOrders)
	rest.Route(a.router, rest.Operation("list-blocked", "GET /v1/sales/{sale}/blocked", "List blocked buyers"), a.listBlocked)
	for method, name := range map[string]string{http.MethodPut: "Block", http.MethodDelete: "Unblock"} {
		rest.Route(a.router, rest.Operation(name, method+" /v1/sales/{sale}/blocked/{buyer}", name+" a buyer"),
			func(ctx context.Context, in *BuyerPath) (*struct{}, error) {
				_, err := a.store.Do(ctx, in.Sale, sale.Block{By: operatorOf(ctx), Buyer: in.Buyer, Blocked: method == http.MethodPut})
				return nil, err
			})
	}
}

func (a *admin) findOrders(ctx context.Context, in *struct {
	Buyer     string `query:"buyer"`
	Reference string `query:"reference" doc:"Of a payment"`
},
) (*rest.Body[wire.Orders], error) {
	var orders []sale.Order
	err := cmp.Or(sale.CheckText("buyer", in.Buyer), sale.CheckText("reference", in.Reference))
	switch {
	case err != nil:
	case (in.Buyer == "") == (in.Reference == ""):
		err = sale.Errorf(sale.InvalidRequest, "give either buyer or reference")
	case in.Buyer != "":
		orders, err = a.store.FindByBuyer(ctx, in.Buyer)
	default:
		orders, err = a.store.Ledger.ByReference(ctx, in.Reference)
	}
	return rest.Answer(wire.Orders{Orders: wire.Each(orders, wire.OrderOf)}, err)
}

func (a *admin) getOrder(ctx context.Context, in *struct {
	ID string `path:"id"`
},
) (*rest.Body[wire.History], error) {
	id, err := sale.ParseOrderID(in.ID)
	if err != nil {
		return nil, err
	}
	o, history, err := a.store.History(ctx, id)
	if err != nil {
		return nil, err
	}
	return rest.Answer(wire.History{Order: wire.OrderOf(o), History: wire.Each(history, func(s ledger.Step) wire.Step {
		return wire.Step{At: wire.Time(s.At), Type: s.Kind, By: s.By, Detail: cmp.Or(s.Reference, string(s.Order.Reason)), Note: s.Note}
	})}, nil)
}

func (a *admin) listBlocked(ctx context.Context, in *rest.SalePath) (*rest.Body[wire.Blocked], error) {
	buyers, err := a.store.Ledger.Blocked(ctx, in.Sale)
	return rest.Answer(wire.Blocked{Buyers: buyers}, err)
}

func (a *admin) cancelOrders(ctx context.Context, in *struct {
	rest.SalePath
	Body wire.Cancellations
},
) (*rest.Body[wire.Cancelled], error) {
	selection, err := a.selection(ctx, in.Sale, in.Body)
	if err != nil {
		return nil, err
	}
	cancel := in.Body.Cancel(operatorOf(ctx))
	cancel.Note = in.Body.Note
	c, err := a.store.CancelAll(ctx, in.Sale, selection, cancel, in.Body.DryRun)
	return rest.Answer(wire.Cancelled{
		DryRun: in.Body.DryRun, Matched: c.Matched, Cancelled: c.Cancelled, Skipped: c.Confirmed, Units: c.Units,
		RefundDue: c.RefundDue, Currency: c.Currency, IDs: c.IDs, Unmatched: c.Unmatched,
	}, err)
}

func (a *admin) selection(ctx context.Context, slug string, c wire.Cancellations) (store.Selection, error) {
	selection := store.Selection{Buyers: c.Buyers, SKU: wire.Or(c.SKU, "")}
	err := cmp.Or(sale.CheckText("note", c.Note), sale.CheckText("sku", selection.SKU))
	// An empty list would widen the selection to all of the SKU's orders.
	if len(c.IDs)+len(c.Buyers)+len(selection.SKU) == 0 || c.IDs != nil && len(c.IDs) == 0 || c.Buyers != nil && len(c.Buyers) == 0 {
		return selection, sale.Errorf(sale.InvalidRequest, "give ids, buyers or sku, and no empty list")
	}
	for _, buyer := range c.Buyers {
		err = cmp.Or(err, sale.CheckName("each of buyers", buyer))
	}
	for i, text := range c.IDs {
		id, malformed := sale.ParseOrderID(text)
		if malformed != nil || id.Sale() != slug {
			return selection, sale.Errorf(sale.InvalidRequest, "ids[%d] is not the id of an order in this sale", i)
		}
		selection.IDs = append(selection.IDs, id)
	}
	if err == nil && c.SKU != nil {
		_, err = a.item(ctx, ItemPath{rest.SalePath{Sale: slug}, *c.SKU})
	}
	return selection, err
}
