package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/valyala/fasthttp"

	"doorbuster/api/auth"
	"doorbuster/api/orderlist"
	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store/query"
)

// ordersPerRequest is how many listed orders count as one extra request for the buyer's rate limit.
const ordersPerRequest = 50

func (d *Door) routeOrderList() {
	op := rest.Operation("list-orders", "GET /v1/sales/{sale}/orders", "List the orders of a buyer or of a sale")
	op.Description = "Without `status`, `sku`, `limit` and `after`, this route returns one buyer's orders, " +
		"oldest first, including queued orders.\n\nOnly the shop's backend may send those four parameters. " +
		orderlist.Description
	op.Parameters = append(orderlist.Parameters(), rest.Param("query", "buyer", false,
		"The buyer's ID. With the API key, you must send this parameter, or 'status', or both"))
	op = rest.WithResponses(op, rest.Content[wire.Orders](d.router), map[int]string{http.StatusOK: "The orders"})
	d.router.Native(op, d.listOrders)
}

func (d *Door) listOrders(ctx *fasthttp.RequestCtx, slug string) error {
	c, err := d.authenticate(bearerOf(ctx))
	if err != nil {
		return err
	}
	parameter := queryParameters(ctx)
	if cmp.Or(parameter("status"), parameter("sku"), parameter("limit"), parameter("after")) != "" {
		return d.sendOrderPage(ctx, c, slug, parameter)
	}
	buyer, err := c.ActingFor(nilIfEmpty(parameter("buyer")))
	if err != nil {
		return err
	}
	calls, cancel := d.contextFor(ctx, c, slug)
	defer cancel()
	if err := d.checkShopToken(calls, c, slug); err != nil {
		return err
	}
	list, err := d.store.Queries.BuyerOrders(calls, slug, buyer, c.Backend)
	if err != nil {
		return err
	}
	if !c.Backend {
		d.limiter.charge(buyer, list.Len()/ordersPerRequest)
	}
	encoder := &listEncoder{list: list}
	if !list.IsShort() {
		return d.streamOrders(ctx, encoder)
	}
	rest.WithBuffer(func(buffer []byte) {
		buffer, err = encoder.appendNext(calls, buffer[:0])
		rest.Send(ctx, http.StatusOK, rest.JSON, buffer)
	})
	return err
}

func (d *Door) streamOrders(ctx *fasthttp.RequestCtx, encoder *listEncoder) error {
	calls, cancel := withDeadline(ctx)
	defer cancel()
	return d.router.Stream(calls, ctx, rest.JSON, rest.UnknownLength, func(calls context.Context) (rest.Piece, error) {
		data, err := encoder.appendNext(calls, make([]byte, 0, query.PieceBytes))
		return rest.PrivatePiece(data, encoder.list.Size()), err
	})
}

func (d *Door) sendOrderPage(
	ctx *fasthttp.RequestCtx, c auth.Caller, slug string, parameter func(string) string,
) error {
	switch {
	case !c.Backend:
		return sale.Errorf(sale.Forbidden, "only the shop's backend may send status, sku, limit or after")
	case parameter("buyer") == "" && parameter("status") == "":
		return sale.Errorf(sale.InvalidRequest, "send the parameter buyer, or the parameter status, or both")
	}
	request, err := orderlist.Parse(slug, parameter)
	if err != nil {
		return err
	}
	body, err := request.Respond(context.Background(), d.router, d.store.Ledger)
	if err == nil {
		rest.Send(ctx, http.StatusOK, rest.JSON, body)
	}
	return err
}

// listEncoder writes a list of orders as the JSON of [wire.Orders], a few orders at a time.
type listEncoder struct {
	list              *query.OrderList
	started, finished bool
}

// appendNext appends the next piece of the JSON to b. After the last piece, it appends nothing.
func (e *listEncoder) appendNext(ctx context.Context, b []byte) ([]byte, error) {
	if e.finished {
		return b, nil
	}
	orders, err := e.list.Next(ctx)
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
