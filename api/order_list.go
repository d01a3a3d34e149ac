package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/valyala/fasthttp"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store/query"
)

// ordersPerRequest is how many listed orders count as one extra request for the buyer's rate limit.
const ordersPerRequest = 50

func (d *Door) routeOrderList() {
	op := rest.Operation("list-orders", "GET /v1/sales/{sale}/orders",
		"List one buyer's orders in a sale, oldest first")
	op.Parameters = []*huma.Param{
		rest.Param("path", "sale", true, "The sale's slug"),
		rest.Param("query", "buyer", false, "The buyer's ID. It is required when you call with the API key."),
	}
	op = rest.WithResponses(op, rest.Content[wire.Orders](d.router), map[int]string{http.StatusOK: "The orders"})
	d.router.Native(op, d.listOrders)
}

func (d *Door) listOrders(ctx *fasthttp.RequestCtx, slug string) error {
	c, err := d.authenticate(bearerOf(ctx))
	if err != nil {
		return err
	}
	var named *string
	if text := ctx.QueryArgs().Peek("buyer"); len(text) > 0 {
		named = new(string(text))
	}
	buyer, err := c.ActingFor(named)
	if err != nil {
		return err
	}
	list, err := d.store.Queries.BuyerOrders(batchContext(), slug, buyer, c.Backend)
	if err != nil {
		return err
	}
	if !c.Backend {
		d.limiter.charge(buyer, list.Len()/ordersPerRequest)
	}
	encoder := &listEncoder{list: list}
	if !list.IsShort() {
		return d.router.Stream(ctx, rest.JSON, rest.UnknownLength, func() (rest.Piece, error) {
			data, err := encoder.appendNext(make([]byte, 0, query.PieceBytes))
			return rest.PrivatePiece(data, list.Size()), err
		})
	}
	rest.WithBuffer(func(buffer []byte) {
		buffer, err = encoder.appendNext(buffer[:0])
		rest.Send(ctx, http.StatusOK, rest.JSON, buffer)
	})
	return err
}

// listEncoder writes a list of orders as the JSON of [wire.Orders], a few orders at a time.
type listEncoder struct {
	list              *query.OrderList
	started, finished bool
}

// appendNext appends the next piece of the JSON to b. After the last piece, it appends nothing.
func (e *listEncoder) appendNext(b []byte) ([]byte, error) {
	if e.finished {
		return b, nil
	}
	orders, err := e.list.Next(batchContext())
	if err != nil {
		return b, err
	}
	if !e.started {
		b = append(b, `{"orders":[`...)
	}
	for i := range orders {
		if e.started || i > 0 {
			b = append(b, ',')
		}
		b = wire.AppendOrder(b, &orders[i], sale.Outlook{})
	}
	e.started = true
	if e.finished = e.list.Len() == 0; e.finished {
		b = append(b, "]}"...)
	}
	return b, nil
}
