package api

import (
	"cmp"
	"mime"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/valyala/fasthttp"

	"doorbuster/api/auth"
	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// routeOrdering adds the route that places an order. Like the other high-traffic routes, this route parses requests
// without the huma framework. huma is slower, because it decodes each body twice and uses reflection.
func (d *Door) routeOrdering() {
	op := rest.Operation("create-order", "POST /v1/sales/{sale}/orders",
		"Place an order for one item or for several items")
	op.Description = orderingDescription
	op.Parameters = []*huma.Param{
		rest.Param("path", "sale", true, "The sale's slug"),
		rest.Param("header", "Idempotency-Key", true, "A text that you choose. "+
			"Use a new key for each purchase, and the same key for every retry of that purchase."),
	}
	op.RequestBody = &huma.RequestBody{Required: true, Content: rest.Content[wire.NewOrder](d.router)}
	order := rest.Content[wire.Order](d.router)
	headers := map[string]*huma.Header{"Location": rest.Header(true, "The URL path from which you can read the order")}
	op.Responses = rest.Responses{
		"202": {
			Description: "The order was accepted, and has the status `queued`. " +
				"Either the order's units are reserved, or the order will join the waiting list.",
			Headers: headers,
			Content: order,
		},
		"200": {
			Description: "An order with this Idempotency-Key already exists, so no new order was created. " +
				"The response shows the current state of the existing order.",
			Headers: headers,
			Content: order,
		},
	}
	d.router.Native(op, d.createOrder)
}

func (d *Door) createOrder(ctx *fasthttp.RequestCtx, slug string) error {
	c, err := d.authenticate(bearerOf(ctx))
	if err != nil && sale.CodeOf(err) == sale.RateLimited {
		d.intake.CountRateLimited(slug)
	}
	if err != nil {
		return err
	}
	request, err := d.readRequest(ctx, c, slug)
	if err != nil {
		return err
	}
	calls, cancel := d.contextFor(ctx, c, slug)
	defer cancel()
	if err := d.store.Queries.CheckSale(calls, slug); err != nil {
		return err
	}
	if err := d.checkShopToken(calls, c, slug); err != nil {
		return err
	}
	result := d.intake.Order(calls, request)
	if result.Err != nil {
		return result.Err
	}
	status := http.StatusAccepted
	if result.Repeat {
		status = http.StatusOK
	}
	ctx.Response.Header.Add("Location", "/v1/orders/"+string(request.ID))
	sendOrder(ctx, status, &result.Order, sale.Outlook{})
	return nil
}

func sendOrder(ctx *fasthttp.RequestCtx, status int, o *sale.Order, outlook sale.Outlook) {
	rest.WithBuffer(func(buffer []byte) {
		rest.Send(ctx, status, rest.JSON, wire.AppendOrder(buffer[:0], o, outlook))
	})
}

func (d *Door) readRequest(ctx *fasthttp.RequestCtx, c auth.Caller, slug string) (sale.Request, error) {
	if !mayBeJSON(ctx.Request.Header.ContentType()) {
		return sale.Request{}, rest.ErrNotJSON()
	}
	var body wire.NewOrder
	if err := rest.Decode(ctx.PostBody(), &body); err != nil {
		return sale.Request{}, err
	}
	buyer, err := c.ActingFor(body.Buyer)
	if err != nil {
		return sale.Request{}, err
	}
	if !c.Backend && (body.Chances != nil || body.Early != nil || body.Identities != nil) {
		return sale.Request{}, errBackendOnlyFields
	}
	key := string(ctx.Request.Header.Peek("Idempotency-Key"))
	request, err := body.Request()
	if err := cmp.Or(sale.CheckName("Idempotency-Key", key), err); err != nil {
		return request, err
	}
	if request.Identification, err = d.identityKey.Identify(body.Identities); err != nil {
		return request, err
	}
	if c.Identities != "" {
		request.Identification = c.Identify(d.identityKey)
	}
	request.Buyer = buyer
	request.Backend = c.Backend
	request.Scopes = c.Scopes
	request.Chances = cmp.Or(request.Chances, c.Chances)
	request.ID = sale.NewOrderID(slug, buyer, key)
	return request, nil
}

func mayBeJSON(contentType []byte) bool {
	if string(contentType) == rest.JSON || len(contentType) == 0 {
		return true
	}
	mediaType, _, _ := mime.ParseMediaType(string(contentType))
	return mediaType == rest.JSON
}
