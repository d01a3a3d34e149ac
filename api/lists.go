package api

import (
	"context"
	"time"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

func (d *Door) routeLists() {
	rest.Route(d.router, d.forBackend(rest.Operation("list-sales", "GET /v1/sales", "List the sales")), d.listSales)
	rest.Route(d.router, d.forAll(rest.Operation("list-orders", "GET /v1/sales/{sale}/orders", "List a buyer's orders, oldest first")), d.listOrders)
	rest.Route(d.router, d.forBackend(rest.Operation("list-events", "GET /v1/sales/{sale}/events", "Read a sale's events")), d.listEvents)
}

func (d *Door) listSales(ctx context.Context, _ *struct{}) (*rest.Body[wire.SaleList], error) {
	sales, err := d.store.Ledger.Sales(ctx)
	return rest.Answer(wire.SaleList{Sales: wire.Each(sales, func(s sale.Sale) wire.Settings { return wire.SettingsOf(s, time.Now()) })}, err)
}

func (d *Door) listOrders(ctx context.Context, in *struct {
	rest.SalePath
	Buyer string `query:"buyer" doc:"Required with the API key"`
},
) (*rest.Body[wire.Orders], error) {
	c, named := callerOf(ctx), &in.Buyer
	if in.Buyer == "" {
		named = nil
	}
	buyer, err := c.actingFor(named)
	if err != nil {
		return nil, err
	}
	orders, err := d.store.BuyerOrders(ctx, in.Sale, buyer, c.backend)
	return rest.Answer(wire.Orders{Orders: wire.Each(orders, wire.OrderOf)}, err)
}

func (d *Door) listEvents(ctx context.Context, in *struct {
	rest.SalePath
	After string `query:"after" doc:"The next of an earlier answer; without it, from the start"`
	Limit int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
},
) (*rest.Body[wire.Events], error) {
	after, err := sale.ParseCursor(in.Sale, in.After)
	if err != nil {
		return nil, err
	}
	events, next, err := d.store.Ledger.Events(ctx, in.Sale, after, in.Limit)
	return rest.Answer(wire.Events{Events: wire.Each(events, wire.EventOf), Next: next.Text(in.Sale)}, err)
}
