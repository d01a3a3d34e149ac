package api

import (
	"context"

	"doorbuster/api/auth"
	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// orderInput is the input of a route that changes one order.
type orderInput[T any] struct {
	ID   string `path:"id" doc:"The order's ID"`
	Body T
}

func (d *Door) routeOrderCommands() {
	change := rest.Operation("change-order", "POST /v1/orders/{id}/change",
		"Change an order's items or quantities in one atomic step")
	rest.Route(d.router, d.forBackend(change), d.changeLines)

	extend := rest.Operation("extend-order", "POST /v1/orders/{id}/extend", "Give an unpaid order more time to pay")
	rest.Route(d.router, d.forBackend(extend), d.extend)

	metadata := rest.Operation("set-metadata", "PATCH /v1/orders/{id}", "Replace an order's metadata")
	rest.Route(d.router, d.forBackend(metadata), d.setMetadata)

	pay := rest.Operation("pay-order", "POST /v1/orders/{id}/payments", "Report a payment")
	rest.Route(d.router, d.forBackend(pay), d.pay)

	refund := rest.Operation("refund-order", "POST /v1/orders/{id}/refunds", "Report a refund that you have made")
	rest.Route(d.router, d.forBackend(refund), d.refund)

	cancel := rest.Operation("cancel-order", "POST /v1/orders/{id}/cancel", "Cancel an order")
	rest.Route(d.router, d.forBuyerOrBackend(cancel), d.cancel)
}

// A commandFor is a function that takes a validated order ID, and builds a command for that order.
type commandFor func(sale.OrderID) sale.Command

// runOrderCommand runs a command on an order, and returns the updated order. It fails if the caller is a buyer and the
// order belongs to another buyer.
func (d *Door) runOrderCommand(ctx context.Context, id string, command commandFor) (sale.Order, error) {
	o, err := d.orderToChange(ctx, callerOf(ctx), id)
	if err != nil {
		return o, err
	}
	result, err := d.store.Commands.Do(ctx, o.ID.Sale(), sale.RecordedFirst(o, command(o.ID))...)
	return result.Order, err
}

// orderToChange returns the order whose ID is in the parameter "text", if the caller is allowed to see that order. A
// buyer who sends the ID of another buyer's order gets [sale.ErrOrderNotFound].
func (d *Door) orderToChange(ctx context.Context, c auth.Caller, text string) (sale.Order, error) {
	id, err := d.parseOrderID(ctx, c, text)
	if err != nil {
		return sale.Order{}, err
	}
	o, err := d.store.Queries.OrderToChange(ctx, id, c.Backend)
	if err == nil && !c.Backend && o.Buyer != c.Buyer {
		return sale.Order{}, sale.ErrOrderNotFound
	}
	return o, err
}

func (d *Door) cancel(ctx context.Context, in *orderInput[*wire.OrderCancellation]) (*rest.Body[wire.Order], error) {
	options := wire.Or(in.Body, wire.OrderCancellation{})
	cancel := options.Cancel(callerOf(ctx).Actor())
	if !callerOf(ctx).Backend && (cancel.EvenIfConfirmed || cancel.WriteOff || cancel.Fee != 0) {
		return nil, sale.Errorf(sale.Forbidden,
			"only the shop's backend may send the fields 'even_if_confirmed', 'restock' or 'keep_minor'")
	}
	o, err := d.runOrderCommand(ctx, in.ID, func(id sale.OrderID) sale.Command {
		cancel.ID = id
		return cancel
	})
	if err != nil {
		return nil, err
	}
	return orderResponse(o), nil
}

func (d *Door) extend(ctx context.Context, in *orderInput[wire.Extension]) (*rest.Body[wire.Order], error) {
	payBy, err := sale.ParseTime("pay_by", in.Body.PayBy)
	if err != nil {
		return nil, err
	}
	o, err := d.runOrderCommand(ctx, in.ID, func(id sale.OrderID) sale.Command {
		return sale.Extend{ID: id, By: callerOf(ctx).Actor(), PayBy: payBy}
	})
	if err != nil {
		return nil, err
	}
	return orderResponse(o), nil
}

func (d *Door) changeLines(ctx context.Context, in *orderInput[wire.LinesChange]) (*rest.Body[wire.Order], error) {
	command, err := in.Body.ChangeLines(callerOf(ctx).Actor())
	if err != nil {
		return nil, err
	}
	o, err := d.orderToChange(ctx, callerOf(ctx), in.ID)
	if err != nil {
		return nil, err
	}
	result, err := d.store.Commands.Do(ctx, o.ID.Sale(), command.Commands(o)...)
	if err != nil {
		return nil, err
	}
	return orderResponse(result.Order), nil
}

func (d *Door) setMetadata(ctx context.Context, in *orderInput[wire.MetadataChange]) (*rest.Body[wire.Order], error) {
	if in.Body.Metadata == nil {
		return nil, sale.Errorf(sale.InvalidRequest, "metadata is required; send {} to remove all metadata")
	}
	metadata, err := in.Body.Metadata.Metadata()
	if err != nil {
		return nil, err
	}
	o, err := d.runOrderCommand(ctx, in.ID, func(id sale.OrderID) sale.Command {
		return sale.SetMetadata{ID: id, By: callerOf(ctx).Actor(), Metadata: metadata}
	})
	if err != nil {
		return nil, err
	}
	return orderResponse(o), nil
}

func (d *Door) pay(ctx context.Context, in *orderInput[wire.NewPayment]) (*rest.Body[wire.Paid], error) {
	pay, err := in.Body.Pay(callerOf(ctx).Actor())
	if err != nil {
		return nil, err
	}
	if pay.Identification, err = d.identityKey.Identify(in.Body.Identities); err != nil {
		return nil, err
	}
	o, err := d.runOrderCommand(ctx, in.ID, func(id sale.OrderID) sale.Command {
		pay.ID = id
		return pay
	})
	if err != nil {
		return nil, err
	}
	return paymentResponse(o, pay.Reference), nil
}

func (d *Door) refund(ctx context.Context, in *orderInput[wire.Refund]) (*rest.Body[wire.Paid], error) {
	refund, err := in.Body.Refund()
	if err != nil {
		return nil, err
	}
	o, err := d.runOrderCommand(ctx, in.ID, func(id sale.OrderID) sale.Command {
		refund.ID = id
		refund.By = callerOf(ctx).Actor()
		return refund
	})
	if err != nil {
		return nil, err
	}
	return paymentResponse(o, refund.Reference), nil
}

func orderResponse(o sale.Order) *rest.Body[wire.Order] {
	return &rest.Body[wire.Order]{Body: wire.OrderOf(o)}
}

// paymentResponse returns the order together with one of its payments. The order must have a payment with the given
// reference.
func paymentResponse(o sale.Order, reference string) *rest.Body[wire.Paid] {
	order := wire.OrderOf(o)
	payment := order.Payments[o.Payment(reference)]
	return &rest.Body[wire.Paid]{Body: wire.Paid{Payment: payment, Order: order}}
}
