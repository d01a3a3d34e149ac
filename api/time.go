package api

import (
	"context"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
)

// timeOutput is the response with the current time. A web page on any origin may read it.
type timeOutput struct {
	AllowOrigin string `header:"Access-Control-Allow-Origin" hidden:"true"`
	Body        wire.Clock
}

func (d *Door) routeTime() {
	op := rest.Operation("get-time", "GET /v1/time", "Get the current time, on the clock that opens and ends sales")
	rest.Route(d.router, rest.Public(op), func(context.Context, *struct{}) (*timeOutput, error) {
		return &timeOutput{AllowOrigin: "*", Body: wire.Clock{Now: wire.Time(d.store.Queries.Now())}}, nil
	})
}
