package api

import (
	"context"
	"time"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

func (d *Door) routeLists() {
	sales := rest.Operation("list-sales", "GET /v1/sales", "List the shop's sales")
	rest.Route(d.router, d.forBackend(rest.Large(sales)), d.listSales)

	d.routeOrderList()

	events := rest.Operation("list-events", "GET /v1/sales/{sale}/events",
		"Read the events that describe the changes to a sale's orders")
	rest.Route(d.router, d.forBackend(rest.Large(events)), d.listEvents)
}

func (d *Door) listSales(ctx context.Context, _ *struct{}) (*rest.Body[wire.SaleList], error) {
	sales, err := d.store.Ledger.Sales(ctx)
	settingsOf := func(s sale.Sale) wire.Settings { return wire.SettingsOf(s, time.Now()) }
	return rest.Respond(wire.SaleList{Sales: wire.Each(sales, settingsOf)}, err)
}

//nolint:lll // a struct tag cannot be split over several lines
type listEventsInput struct {
	rest.SalePath
	After string `query:"after" doc:"The value of the field 'next' in the previous response. Leave it out to start at the sale's first event."`
	Limit int    `query:"limit" default:"100" minimum:"1" maximum:"1000" doc:"The maximum number of events to return."`
}

func (d *Door) listEvents(ctx context.Context, in *listEventsInput) (*rest.Body[wire.Events], error) {
	after, err := sale.ParseCursor(in.Sale, in.After)
	if err != nil {
		return nil, err
	}
	events, next, err := d.store.Ledger.Events(ctx, in.Sale, after, in.Limit)
	return rest.Respond(wire.Events{Events: wire.Each(events, wire.EventOf), Next: next.Text(in.Sale)}, err)
}
