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

const maxWait = 20 * time.Second

// routeOrderPoll adds the ways to learn what has become of an order: asking, and being told.
func (d *Door) routeOrderPoll() {
	const prefer = "wait=N holds the answer for up to N seconds (at most 20) while the order is queued"
	op := rest.Operation("get-order", "GET /v1/orders/{id}", "Get an order")
	op.Parameters = []*huma.Param{
		rest.Param("path", "id", true, "The order's id"),
		rest.Param("query", "after", false, "A version. With Prefer, waits instead until the order's is higher"),
		rest.Param("header", "Prefer", false, prefer),
	}
	op = rest.WithResponses(op, rest.Content[wire.Order](d.router), map[int]string{http.StatusOK: "The order"})
	d.router.Native(op, d.getOrder)
	d.describeWebhook()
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
	o, err := d.visibleOrder(batchContext(), c, id)
	if err != nil {
		return err
	}
	if o.Version < awaited {
		d.longPoll(&o, awaited, preferredWait(&ctx.Request.Header))
	}
	sendOrder(ctx, http.StatusOK, &o.Order, o.Ahead)
	return nil
}

// awaitedVersion returns the version that a poll would wait for. Unless it says, that is the first of a recorded order.
func awaitedVersion(query *fasthttp.Args) (int64, error) {
	const recorded = 2
	if !query.Has("after") {
		return recorded, nil
	}
	after, err := strconv.ParseUint(string(query.Peek("after")), 10, 62)
	if err != nil {
		return 0, sale.Errorf(sale.InvalidRequest, "after must be a version of the order, such as 2")
	}
	return int64(after) + 1, nil
}

// longPoll keeps an order up to date until it has that version, or time is up. A wait is only a preference, so
// one past the bound is over at once.
func (d *Door) longPoll(o *query.PolledOrder, version int64, wait time.Duration) {
	if wait <= 0 {
		return
	}
	active := d.longPolls.Add(1)
	defer d.longPolls.Add(-1)
	if active <= d.maxLongPolls {
		d.store.Queries.Await(d.longPollCtx, o, version, wait)
	}
}

// preferredWait reads RFC 7240's wait preference.
func preferredWait(header *fasthttp.RequestHeader) time.Duration {
	for _, line := range header.PeekAll("Prefer") {
		for preference := range strings.SplitSeq(string(line), ",") {
			preference, _, _ = strings.Cut(preference, ";")
			name, value, _ := strings.Cut(preference, "=")
			if strings.EqualFold(strings.TrimSpace(name), "wait") {
				seconds, _ := strconv.ParseInt(strings.Trim(value, ` "`), 10, 32) // 0 if malformed, and clamped if huge
				return min(time.Duration(seconds)*time.Second, maxWait)
			}
		}
	}
	return 0
}
