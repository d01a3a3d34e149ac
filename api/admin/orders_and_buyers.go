package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"doorbuster/api/rest"
	"doorbuster/internal/money"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store/ledger"
)

func (a *admin) routeOrdersAndBuyers() {
	find := rest.Operation("find-orders", "GET /v1/orders", "Search all sales for orders, by buyer or by payment")
	rest.Route(a.router, rest.Large(find), a.findOrders)

	get := rest.Operation("get-order", "GET /v1/orders/{id}", "Get an order with its history")
	rest.Route(a.router, rest.Large(get), a.getOrder)

	listBlocked := rest.Operation("list-blocked", "GET /v1/sales/{sale}/blocked", "List a sale's blocked buyers")
	rest.Route(a.router, listBlocked, a.listBlocked)

	block := rest.Operation("Block", "PUT /v1/sales/{sale}/blocked/{buyer}", "Block a buyer from ordering in a sale")
	rest.Route(a.router, block, a.setBlocked(true))

	unblock := rest.Operation("Unblock", "DELETE /v1/sales/{sale}/blocked/{buyer}", "Unblock a buyer")
	rest.Route(a.router, unblock, a.setBlocked(false))
}

type findOrdersInput struct {
	Buyer     string `query:"buyer" doc:"The buyer's ID in your shop. Send either this parameter or 'reference'"`
	Reference string `query:"reference" doc:"Your own ID for a payment. Send either this parameter or 'buyer'"`
}

func (a *admin) findOrders(ctx context.Context, in *findOrdersInput) (*rest.Body[wire.Orders], error) {
	err := cmp.Or(sale.CheckText("buyer", in.Buyer), sale.CheckText("reference", in.Reference))
	if err != nil {
		return nil, err
	}
	var orders []sale.Order
	switch {
	case in.Buyer != "" && in.Reference == "":
		orders, err = a.store.BackOffice.FindByBuyer(ctx, in.Buyer)
	case in.Buyer == "" && in.Reference != "":
		orders, err = a.store.Ledger.FindByReference(ctx, in.Reference)
	default:
		err = sale.Errorf(sale.InvalidRequest, "send exactly one of the parameters buyer and reference")
	}
	return rest.Respond(wire.Orders{Orders: wire.Each(orders, wire.OrderOf)}, err)
}

type orderPath struct {
	ID string `path:"id" doc:"The order's ID"`
}

func (a *admin) getOrder(ctx context.Context, in *orderPath) (*rest.Body[wire.History], error) {
	id, err := sale.ParseOrderID(in.ID)
	if err != nil {
		return nil, err
	}
	o, history, err := a.store.BackOffice.History(ctx, id)
	if err != nil {
		return nil, err
	}
	blocked, err := a.store.Ledger.IsBlocked(ctx, id.Sale(), o.Buyer)
	details := wire.History{
		Order:   wire.OrderOf(o),
		History: wire.Each(history, stepOf),
		Blocked: blocked,
		Erased:  !o.HasPersonalData(),
	}
	if !slices.Equal(o.FirstLines, o.Lines) {
		details.FirstLines = wire.LinesOf(o.FirstLines)
	}
	return rest.Respond(details, err)
}

func stepOf(s ledger.HistoryStep) wire.Step {
	detail := cmp.Or(s.Reference, string(s.Order.Reason))
	switch {
	case s.Kind == sale.WaitlistPlaced:
		detail = fmt.Sprint("place ", s.Order.Place)
	case s.Kind == sale.OrderCancelled && s.Order.Fee() > 0:
		detail = "the shop keeps " + money.Format(s.Order.Fee(), s.Order.Currency)
	case s.Kind == sale.PaymentRefunded:
		s.Note = describeRefunds(s.Order, s.Reference)
	}
	return wire.Step{At: wire.Time(s.At), Type: s.Kind, By: s.By, Detail: detail, Note: s.Note}
}

// describeRefunds says how much of a payment has been refunded, and lists the shop's IDs for the partial refunds.
func describeRefunds(o sale.Order, reference string) string {
	i := o.Payment(reference)
	if i < 0 {
		return ""
	}
	text := money.Format(o.Payments[i].RefundedAmount(), o.Currency) + " refunded in total"
	for _, refund := range o.Payments[i].Refunds {
		text += ", refund ID " + refund.Reference
	}
	return text
}

func (a *admin) listBlocked(ctx context.Context, in *rest.SalePath) (*rest.Body[wire.Blocked], error) {
	buyers, err := a.store.Ledger.Blocked(ctx, in.Sale)
	return rest.Respond(wire.Blocked{Buyers: buyers}, err)
}

type buyerPath struct {
	rest.SalePath
	Buyer string `path:"buyer" doc:"The buyer's ID in your shop"`
}

func (a *admin) setBlocked(blocked bool) func(context.Context, *buyerPath) (*struct{}, error) {
	return func(ctx context.Context, in *buyerPath) (*struct{}, error) {
		_, err := a.store.Commands.Do(ctx, in.Sale, sale.Block{By: operatorOf(ctx), Buyer: in.Buyer, Blocked: blocked})
		return nil, err
	}
}
