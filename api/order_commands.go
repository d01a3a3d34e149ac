package api

import (
	"context"

	"doorbuster/api/auth"
	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// change is the input of a route that changes one order.
type change[T any] struct {
	ID   string `path:"id" doc:"The order's id"`
	Body T
}

func (d *Door) routeLife() {
	amend := rest.Operation("change-order", "POST /v1/orders/{id}/change", "Give an order other lines, in one step")
	rest.Route(d.router, d.forBackend(amend), d.amend)

	extend := rest.Operation("extend-order", "POST /v1/orders/{id}/extend", "Give more time to pay")
	rest.Route(d.router, d.forBackend(extend), d.extend)

	annotate := rest.Operation("set-metadata", "PATCH /v1/orders/{id}", "Replace an order's metadata")
	rest.Route(d.router, d.forBackend(annotate), d.annotate)

	cancel := rest.Operation("cancel-order", "POST /v1/orders/{id}/cancel", "Cancel an order")
	rest.Route(d.router, d.forAll(cancel), d.cancel)

	pay := rest.Operation("pay-order", "POST /v1/orders/{id}/payments", "Report a payment")
	rest.Route(d.router, d.forBackend(pay), d.pay)

	refund := rest.Operation("refund-order", "POST /v1/orders/{id}/refunds", "Report a refund")
	rest.Route(d.router, d.forBackend(refund), d.refund)
}

// commandFor makes the command for an order, once its id has been checked.
type commandFor func(sale.OrderID) sale.Command

// changeOrder runs a command on an order that the caller may see, and returns the
// order as that leaves it.
func (d *Door) changeOrder(ctx context.Context, id string, command commandFor) (sale.Order, error) {
	o, err := d.orderToChange(ctx, callerOf(ctx), id)
	if err != nil {
		return o, err
	}
	result, err := d.store.Commands.Do(ctx, o.ID.Sale(), sale.RecordedFirst(o, command(o.ID))...)
	return result.Order, err
}

// orderToChange returns an order that the caller may see. Another buyer's does not exist.
func (d *Door) orderToChange(ctx context.Context, c auth.Caller, text string) (sale.Order, error) {
	id, err := sale.ParseOrderID(text)
	if err != nil {
		return sale.Order{}, err
	}
	o, err := d.store.Queries.OrderToChange(ctx, id, c.Backend)
	if err == nil && !c.Backend && o.Buyer != c.Buyer {
		return sale.Order{}, sale.ErrOrderNotFound
	}
	return o, err
}

func (d *Door) cancel(ctx context.Context, in *change[*wire.Cancellation]) (*rest.Body[wire.Order], error) {
	options := wire.Or(in.Body, wire.Cancellation{})
	cancel := options.Cancel(callerOf(ctx).Actor())
	if !callerOf(ctx).Backend && (cancel.EvenIfConfirmed || cancel.WriteOff) {
		return nil, sale.Errorf(sale.Forbidden, "only the shop's backend may give even_if_confirmed or restock")
	}
	o, err := d.changeOrder(ctx, in.ID, func(id sale.OrderID) sale.Command {
		cancel.ID = id
		return cancel
	})
	if err != nil {
		return nil, err
	}
	return orderAnswer(o), nil
}

func (d *Door) extend(ctx context.Context, in *change[wire.Extension]) (*rest.Body[wire.Order], error) {
	payBy, err := sale.ParseTime("pay_by", in.Body.PayBy)
	if err != nil {
		return nil, err
	}
	o, err := d.changeOrder(ctx, in.ID, func(id sale.OrderID) sale.Command {
		return sale.Extend{ID: id, By: callerOf(ctx).Actor(), PayBy: payBy}
	})
	if err != nil {
		return nil, err
	}
	return orderAnswer(o), nil
}

func (d *Door) amend(ctx context.Context, in *change[wire.LinesChange]) (*rest.Body[wire.Order], error) {
	amend, err := in.Body.Amend(callerOf(ctx).Actor())
	if err != nil {
		return nil, err
	}
	o, err := d.orderToChange(ctx, callerOf(ctx), in.ID)
	if err != nil {
		return nil, err
	}
	result, err := d.store.Commands.Do(ctx, o.ID.Sale(), amend.Commands(o)...)
	if err != nil {
		return nil, err
	}
	return orderAnswer(result.Order), nil
}

func (d *Door) annotate(ctx context.Context, in *change[wire.MetadataChange]) (*rest.Body[wire.Order], error) {
	if in.Body.Metadata == nil {
		return nil, sale.Errorf(sale.InvalidRequest, "metadata is required; {} removes it")
	}
	metadata, err := in.Body.Metadata.Metadata()
	if err != nil {
		return nil, err
	}
	o, err := d.changeOrder(ctx, in.ID, func(id sale.OrderID) sale.Command {
		return sale.SetMetadata{ID: id, By: callerOf(ctx).Actor(), Metadata: metadata}
	})
	if err != nil {
		return nil, err
	}
	return orderAnswer(o), nil
}

func (d *Door) pay(ctx context.Context, in *change[wire.NewPayment]) (*rest.Body[wire.Paid], error) {
	pay := sale.Pay{Reference: in.Body.Reference, Amount: in.Body.Amount, Discount: in.Body.Discount}
	if err := pay.Check(); err != nil {
		return nil, err
	}
	o, err := d.changeOrder(ctx, in.ID, func(id sale.OrderID) sale.Command {
		pay.ID = id
		pay.By = callerOf(ctx).Actor()
		return pay
	})
	if err != nil {
		return nil, err
	}
	return paidAnswer(o, pay.Reference), nil
}

func (d *Door) refund(ctx context.Context, in *change[wire.Refund]) (*rest.Body[wire.Paid], error) {
	refund, err := in.Body.Refund()
	if err != nil {
		return nil, err
	}
	o, err := d.changeOrder(ctx, in.ID, func(id sale.OrderID) sale.Command {
		refund.ID = id
		refund.By = callerOf(ctx).Actor()
		return refund
	})
	if err != nil {
		return nil, err
	}
	return paidAnswer(o, refund.Reference), nil
}

func orderAnswer(o sale.Order) *rest.Body[wire.Order] {
	return &rest.Body[wire.Order]{Body: wire.OrderOf(o)}
}

// paidAnswer needs an order that has a payment with that reference.
func paidAnswer(o sale.Order, reference string) *rest.Body[wire.Paid] {
	order := wire.OrderOf(o)
	payment := order.Payments[o.Payment(reference)]
	return &rest.Body[wire.Paid]{Body: wire.Paid{Payment: payment, Order: order}}
}
