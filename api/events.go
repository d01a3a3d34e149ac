package api

import (
	"cmp"
	"context"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store/query"
)

func (d *Door) routeEvents() {
	one := rest.Operation("list-events", "GET /v1/sales/{sale}/events", "Read the events of one sale")
	rest.Route(d.router, d.forBackend(rest.Large(one)), d.listEvents)

	all := rest.Operation("list-all-events", "GET /v1/events", "Read the events of all sales")
	rest.Route(d.router, d.forBackend(rest.Large(all)), d.listAllEvents)

	d.describeWebhook()
}

// FeedQuery contains the query parameters of an event feed.
//
//nolint:lll // a struct tag cannot be split over several lines
type FeedQuery struct {
	After string `query:"after" doc:"The value of the field 'next' in the previous response. Leave it out to start at the first event."`
	Limit int    `query:"limit" default:"100" minimum:"1" maximum:"1000" doc:"The maximum number of events to return."`
	Types string `query:"types" doc:"The types of events to return, separated by commas, such as order.unpaid,sale.*. The default is order.*,payment.*."`
}

// allSales takes the place of the slug in a cursor of the feed of all sales. No sale can have this slug.
const allSales = "*"

// The read method returns one page of a feed. The argument "feed" is a sale's slug, or [allSales].
func (q FeedQuery) read(
	feed string, events func(query.EventQuery) ([]sale.Event, sale.Cursor, error),
) (*rest.Body[wire.Events], error) {
	after, cursorErr := sale.ParseCursor(feed, q.After)
	types, typesErr := sale.ParseEventTypes("types", q.Types)
	if err := cmp.Or(cursorErr, typesErr); err != nil {
		return nil, err
	}
	page, next, err := events(query.EventQuery{After: after, Types: types, Limit: q.Limit})
	if err != nil {
		return nil, err
	}
	return rest.Respond(wire.Events{Events: wire.Each(page, wire.EventOf), Next: next.Text(feed)}, nil)
}

type listEventsInput struct {
	rest.SalePath
	FeedQuery
}

func (d *Door) listEvents(ctx context.Context, in *listEventsInput) (*rest.Body[wire.Events], error) {
	return in.read(in.Sale, func(q query.EventQuery) ([]sale.Event, sale.Cursor, error) {
		return d.store.Ledger.Events(ctx, in.Sale, q)
	})
}

func (d *Door) listAllEvents(ctx context.Context, in *FeedQuery) (*rest.Body[wire.Events], error) {
	return in.read(allSales, func(q query.EventQuery) ([]sale.Event, sale.Cursor, error) {
		return d.store.Queries.Feed(ctx, q)
	})
}
