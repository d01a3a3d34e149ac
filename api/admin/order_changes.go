package admin

import (
	"context"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// routeOrderChanges adds the operators' routes for order changes, payments and refunds. The door has equivalent routes
// for the shop's backend.
func (a *admin) routeOrderChanges() {
	change := rest.Operation("change-order", "POST /v1/orders/{id}/change", "Change an order's items or quantities")
	rest.Route(a.router, change, a.changeOrder)

	pay := rest.Operation("pay-order", "POST /v1/orders/{id}/payments", "Report a payment that you have received")
	rest.Route(a.router, pay, a.pay)

	due := rest.Operation("list-refunds-due", "GET /v1/sales/{sale}/refunds-due",
		"List the first 100 orders for which you must refund some money")
	rest.Route(a.router, rest.WithTimeout(due, wholeSaleTimeout), a.listRefundsDue)

	refund := rest.Operation("refund-order", "POST /v1/orders/{id}/refunds", "Report that you have refunded a payment")
	rest.Route(a.router, refund, a.refund)

	cancel := rest.Operation("cancel-order", "POST /v1/orders/{id}/cancel", "Cancel one order, with or without a fee")
	rest.Route(a.router, cancel, a.cancelOrder)
}

type orderChange[T any] struct {
	ID   string `path:"id" doc:"The order's ID"`
	Body T
}

// runOnOrder runs the commands that commandsFor builds for an order, and returns the changed order.
func (a *admin) runOnOrder(
	ctx context.Context, text string, commandsFor func(sale.Order) []sale.Command,
) (*rest.Body[wire.Order], error) {
	id, err := sale.ParseOrderID(text)
	if err != nil {
		return nil, err
	}
	o, err := a.store.Queries.OrderToChange(ctx, id, true)
	if err != nil {
		return nil, err
	}
	result, err := a.store.Commands.Do(ctx, id.Sale(), commandsFor(o)...)
	if err != nil {
		return nil, err
	}
	return rest.Respond(wire.OrderOf(result.Order), nil)
}

func (a *admin) changeOrder(ctx context.Context, in *orderChange[wire.LinesChange]) (*rest.Body[wire.Order], error) {
	change, err := in.Body.ChangeLines(operatorOf(ctx))
	if err != nil {
		return nil, err
	}
	return a.runOnOrder(ctx, in.ID, change.Commands)
}

func (a *admin) cancelOrder(
	ctx context.Context, in *orderChange[*wire.OperatorCancellation],
) (*rest.Body[wire.Order], error) {
	options := wire.Or(in.Body, wire.OperatorCancellation{})
	if err := sale.CheckText("note", options.Note); err != nil {
		return nil, err
	}
	return a.runOnOrder(ctx, in.ID, func(o sale.Order) []sale.Command {
		cancel := options.Cancel(operatorOf(ctx))
		cancel.ID = o.ID
		cancel.Note = options.Note
		return sale.RecordedFirst(o, cancel)
	})
}

func (a *admin) pay(ctx context.Context, in *orderChange[wire.NewPayment]) (*rest.Body[wire.Order], error) {
	pay, err := in.Body.Pay(operatorOf(ctx))
	if err != nil {
		return nil, err
	}
	return a.runOnOrder(ctx, in.ID, func(o sale.Order) []sale.Command {
		pay.ID = o.ID
		return sale.RecordedFirst(o, pay)
	})
}

func (a *admin) refund(ctx context.Context, in *orderChange[wire.Refund]) (*rest.Body[wire.Order], error) {
	refund, err := in.Body.Refund()
	if err != nil {
		return nil, err
	}
	return a.runOnOrder(ctx, in.ID, func(o sale.Order) []sale.Command {
		refund.ID = o.ID
		refund.By = operatorOf(ctx)
		return []sale.Command{refund}
	})
}

func (a *admin) listRefundsDue(ctx context.Context, in *rest.SalePath) (*rest.Body[wire.Orders], error) {
	orders, err := a.store.Ledger.WithRefundsDue(ctx, in.Sale, 100)
	return rest.Respond(wire.Orders{Orders: wire.Each(orders, wire.OrderOf)}, err)
}
