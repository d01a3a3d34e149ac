package api

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/valyala/fasthttp"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store/query"
)

// maxWait is the longest wait of a long poll. Several proxies, such as Envoy and Fastly, end a request after 15 s.
const maxWait = 12 * time.Second

// routeOrderPoll adds the route that reads an order. routeOrderPoll also adds the webhook to the OpenAPI document,
// because a shop can use the webhook instead of polling this route.
func (d *Door) routeOrderPoll() {
	const prefer = "Send `wait=N` to make the request a long poll. The door then delays its response " +
		"for up to N seconds (12 at most) while the order is `queued`."
	const after = "The version of the order that you already have. With this parameter, a long poll " +
		"(`Prefer: wait=N`) waits until the order has a higher version. The order's status does not matter."
	op := rest.Operation("get-order", "GET /v1/orders/{id}", "Get an order, or wait until it changes")
	op.Parameters = []*huma.Param{
		rest.Param("path", "id", true, "The order's ID"),
		rest.Param("query", "after", false, after),
		rest.Param("header", "Prefer", false, prefer),
	}
	op = rest.WithResponses(op, rest.Content[wire.Order](d.router), map[int]string{http.StatusOK: "The order"})
	d.router.Native(op, d.getOrder)
}

func (d *Door) getOrder(ctx *fasthttp.RequestCtx, id string) error {
	c, err := d.authenticate(bearerOf(ctx))
	if err != nil {
		return err
	}
	awaited, err := awaitedVersion(ctx.QueryArgs())
	if err != nil {
		return err
	}
	slug, _, _ := strings.Cut(id, ".")
	calls, cancel := d.contextFor(ctx, c, slug)
	defer cancel()
	o, err := d.visibleOrder(calls, c, id)
	if err != nil {
		return err
	}
	if o.Version < awaited {
		d.longPoll(c.Buyer, &o, awaited, preferredWait(&ctx.Request.Header))
	}
	sendOrder(ctx, http.StatusOK, &o.Order, o.Outlook)
	return nil
}

// awaitedVersion returns the order version that a long poll waits for. With the query parameter after=N, it returns
// N+1. Without that parameter, it returns 2, because an order gets version 2 when it is recorded in the ledger.
func awaitedVersion(query *fasthttp.Args) (int64, error) {
	const recorded = 2
	if !query.Has("after") {
		return recorded, nil
	}
	after, err := strconv.ParseUint(string(query.Peek("after")), 10, 62)
	if err != nil {
		return 0, sale.Errorf(sale.InvalidRequest, "the parameter 'after' must be an order version, such as 2")
	}
	return int64(after) + 1, nil
}

// longPoll waits until the order reaches the given version or the wait times out, and stores the order's new state in
// o. If too many long polls are in progress, longPoll returns immediately. Returning early is allowed, because a client
// asks for a long poll with the Prefer header, and a server may ignore that header.
func (d *Door) longPoll(buyer string, o *query.PolledOrder, version int64, wait time.Duration) {
	if wait > 0 && d.longPolls.take(buyer) {
		defer d.longPolls.release(buyer)
		d.store.Queries.Await(d.longPollCtx, o, version, wait)
	}
}

// preferredWait returns the duration in the header "Prefer: wait=N" (RFC 7240), limited to maxWait.
func preferredWait(header *fasthttp.RequestHeader) time.Duration {
	for _, line := range header.PeekAll("Prefer") {
		for preference := range strings.SplitSeq(string(line), ",") {
			preference, _, _ = strings.Cut(preference, ";")
			name, value, _ := strings.Cut(preference, "=")
			if strings.EqualFold(strings.TrimSpace(name), "wait") {
				// ParseInt returns 0 for a malformed number and clamps a huge number, so its error can be ignored.
				seconds, _ := strconv.ParseInt(strings.Trim(value, ` "`), 10, 32)
				return min(time.Duration(seconds)*time.Second, maxWait)
			}
		}
	}
	return 0
}
