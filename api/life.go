package api

import (
	"context"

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
	rest.Route(d.router, d.forAll(rest.Operation("cancel-order", "POST /v1/orders/{id}/cancel", "Cancel an order")), d.cancel)
	rest.Route(d.router, d.forBackend(rest.Operation("extend-order", "POST /v1/orders/{id}/extend", "Give more time to pay")), d.extend)
	rest.Route(d.router, d.forBackend(rest.Operation("pay-order", "POST /v1/orders/{id}/payments", "Report a payment")), d.pay)
	rest.Route(d.router, d.forBackend(rest.Operation("refund-order", "POST /v1/orders/{id}/refunds", "Report a refund")), d.refund)
}

// act runs a command on an order that the caller may see.
func (d *Door) act(ctx context.Context, id string, command func(sale.OrderID) sale.Command) (sale.Order, error) {
	o, err := d.order(ctx, callerOf(ctx), id)
	if err != nil {
		return o, err
	}
	result, err := d.store.Do(ctx, o.ID.Sale(), sale.RecordedFirst(o, command(o.ID))...)
	return result.Order, err
}

func (d *Door) cancel(ctx context.Context, in *change[*wire.Cancellation]) (*rest.Body[wire.Order], error) {
	cancel := wire.Or(in.Body, wire.Cancellation{}).Cancel(sale.ByBackend)
	if !callerOf(ctx).backend {
		if cancel.By = sale.ByBuyer; cancel.EvenIfConfirmed || cancel.WriteOff {
			return nil, sale.Errorf(sale.Forbidden, "only the shop's backend may give even_if_confirmed or restock")
		}
	}
	return orderAnswer(d.act(ctx, in.ID, func(id sale.OrderID) sale.Command {
		cancel.ID = id
		return cancel
	}))
}

func (d *Door) extend(ctx context.Context, in *change[wire.Extension]) (*rest.Body[wire.Order], error) {
	payBy, err := sale.ParseTime("pay_by", in.Body.PayBy)
	if err != nil {
		return nil, err
	}
	return orderAnswer(d.act(ctx, in.ID, func(id sale.OrderID) sale.Command { return sale.Extend{ID: id, PayBy: payBy} }))
}

func (d *Door) pay(ctx context.Context, in *change[wire.NewPayment]) (*rest.Body[wire.Paid], error) {
	pay := sale.Pay{Reference: in.Body.Reference, Amount: in.Body.Amount}
	if err := pay.Check(); err != nil {
		return nil, err
	}
	o, err := d.act(ctx, in.ID, func(id sale.OrderID) sale.Command {
		pay.ID = id
		return pay
	})
	return paidAnswer(o, pay.Reference, err)
}

func (d *Door) refund(ctx context.Context, in *change[wire.Refund]) (*rest.Body[wire.Paid], error) {
	reference := in.Body.Reference
	if err := sale.CheckName("reference", reference); err != nil {
		return nil, err
	}
	o, err := d.act(ctx, in.ID, func(id sale.OrderID) sale.Command { return sale.Refund{ID: id, Reference: reference} })
	return paidAnswer(o, reference, err)
}

func orderAnswer(o sale.Order, err error) (*rest.Body[wire.Order], error) {
	if err != nil {
		return nil, err
	}
	return rest.Answer(wire.OrderOf(o), nil)
}

func paidAnswer(o sale.Order, reference string, err error) (*rest.Body[wire.Paid], error) {
	if err != nil {
		return nil, err
	}
	order := wire.OrderOf(o)
	return rest.Answer(wire.Paid{Payment: order.Payments[o.Payment(reference)], Order: order}, nil)
}
