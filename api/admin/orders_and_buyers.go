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
	"doorbuster/store/query"
)

func (a *admin) routeOrdersAndBuyers() {
	find := rest.Operation("find-orders", "GET /v1/orders", "Search all sales for orders, by buyer or by payment")
	rest.Route(a.router, rest.Large(find), a.findOrders)

	get := rest.Operation("get-order", "GET /v1/orders/{id}", "Get an order with its history")
	rest.Route(a.router, rest.Large(get), a.getOrder)
}

//nolint:lll // A struct tag cannot be split over several lines.
type findOrdersInput struct {
	Buyer     string `query:"buyer" doc:"The buyer's ID in your shop. Send either this parameter or 'reference'"`
	Reference string `query:"reference" doc:"Your own ID for a payment. Send either this parameter or 'buyer'"`
	Limit     int    `query:"limit" minimum:"1" maximum:"1000" doc:"The most orders in a page of a buyer's orders; 1,000 by default"`
	After     string `query:"after" doc:"The value of 'next' in the previous page of a buyer's orders"`
}

func (a *admin) findOrders(ctx context.Context, in *findOrdersInput) (*rest.Body[wire.Orders], error) {
	err := cmp.Or(sale.CheckText("buyer", in.Buyer), sale.CheckText("reference", in.Reference))
	if err != nil {
		return nil, err
	}
	var page query.BuyerPage
	switch {
	case in.Buyer != "" && in.Reference == "":
		// Support staff must find recorded orders even while Redis is down, so page.GateErr is ignored.
		page, err = a.store.Queries.OrdersInAllSales(ctx, in.Buyer, in.After, cmp.Or(in.Limit, rest.MaxLimit))
	case in.Buyer == "" && in.Reference != "":
		page.Orders, err = a.store.Ledger.FindByReference(ctx, in.Reference)
	default:
		err = sale.Errorf(sale.InvalidRequest, "send exactly one of the parameters buyer and reference")
	}
	return rest.Respond(wire.Orders{Orders: wire.Each(page.Orders, wire.OrderOf), Next: page.Next}, err)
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
	blocked, everywhere, err := a.store.Ledger.BlockedAmong(ctx, id.Sale(), []string{o.Buyer})
	details := wire.History{
		Order:             wire.OrderOf(o),
		History:           wire.Each(history, stepOf),
		Blocked:           len(blocked) > 0,
		BlockedEverywhere: len(everywhere) > 0,
		Erased:            !o.HasPersonalData(),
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
