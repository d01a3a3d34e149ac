package api

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"os"

	"github.com/danielgtaylor/huma/v2"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// The routes that take the crowd read their own requests: huma would decode
// each body twice, and fill each input by reflection.
func (d *Door) routeOrdering() {
	op := rest.Operation("create-order", "POST /v1/sales/{sale}/orders", "Order an item, or a basket of them")
	op.Description = howToOrder
	op.Parameters = []*huma.Param{
		rest.Param("path", "sale", true, "The sale's slug"),
		rest.Param("header", "Idempotency-Key", true, "New for each purchase, and the same for each retry of it"),
	}
	op.RequestBody = &huma.RequestBody{Required: true, Content: rest.Content[wire.NewOrder](d.router)}
	order := rest.Content[wire.Order](d.router)
	headers := map[string]*huma.Header{"Location": rest.Header(true, "The path at which to poll the order")}
	op.Responses = rest.Responses{
		"202": {Description: "Queued: its units are held, or it joins the line", Headers: headers, Content: order},
		"200": {Description: "A replay: the order as it is now", Headers: headers, Content: order},
	}
	d.router.Handle(op, d.createOrder)
}

// batched is the context of a request that waits only for batches. Those have
// deadlines of their own, and watching the request's context too is not free.
func batched() context.Context { return context.Background() }

func (d *Door) createOrder(w http.ResponseWriter, r *http.Request) {
	request, err := d.readRequest(r)
	if errors.Is(err, errTooFast) {
		d.intake.CountRateLimited(r.PathValue("sale"))
	}
	if err != nil {
		d.router.Fail(w, err)
		return
	}
	result := d.intake.Order(batched(), request)
	if result.Err != nil {
		d.router.Fail(w, result.Err)
		return
	}
	status := http.StatusAccepted
	if result.Repeat {
		status = http.StatusOK
	}
	w.Header()["Location"] = []string{"/v1/orders/" + string(request.ID)}
	writeOrder(w, status, &result.Order, nil)
}

func writeOrder(w http.ResponseWriter, status int, o *sale.Order, ahead *int64) {
	rest.WithScratch(func(buffer []byte) {
		rest.Write(w, status, rest.JSON, wire.AppendOrder(buffer[:0], o, ahead))
	})
}

func (d *Door) readRequest(r *http.Request) (sale.Request, error) {
	c, err := d.authenticate(r)
	if err != nil {
		return sale.Request{}, err
	}
	var body wire.NewOrder
	if err := d.readBody(r, &body); err != nil {
		return sale.Request{}, err
	}
	buyer, err := c.actingFor(body.Buyer)
	if err != nil {
		return sale.Request{}, err
	}
	if !c.backend && (body.Chances != nil || body.Early != nil) {
		return sale.Request{}, errNotYours
	}
	key := r.Header.Get("Idempotency-Key")
	request, err := body.Request()
	if err := cmp.Or(sale.CheckName("Idempotency-Key", key), err); err != nil {
		return request, err
	}
	request.Buyer = buyer
	request.Backend = c.backend
	request.Scopes = c.scopes
	request.Chances = cmp.Or(request.Chances, c.chances)
	slug := r.PathValue("sale")
	if !sale.ValidSlug(slug) {
		return request, sale.ErrSaleNotFound
	}
	request.ID = sale.NewOrderID(slug, buyer, key)
	return request, nil
}

func (d *Door) readBody(r *http.Request, body *wire.NewOrder) (err error) {
	if !mayBeJSON(r.Header.Get("Content-Type")) {
		return rest.ErrNotJSON()
	}
	rest.WithScratch(func(buffer []byte) {
		text := bytes.NewBuffer(buffer[:0])
		_, err = text.ReadFrom(io.LimitReader(r.Body, maxBody+1))
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			err = rest.Problem(http.StatusRequestTimeout, sale.InvalidRequest, "the body did not arrive in time")
		case err != nil:
			err = rest.Problem(http.StatusBadRequest, sale.InvalidRequest, "the body broke off")
		case text.Len() > maxBody:
			err = d.router.ErrTooLarge()
		default:
			err = rest.Decode(text.Bytes(), body)
		}
	})
	return err
}

func mayBeJSON(contentType string) bool {
	if contentType == "application/json" || contentType == "" {
		return true
	}
	mediaType, _, _ := mime.ParseMediaType(contentType)
	return mediaType == "application/json"
}
