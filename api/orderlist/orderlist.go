// Package orderlist implements the paged list of a sale's recorded orders. The door and the admin listener both serve
// this list.
package orderlist

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-json-experiment/json"

	"doorbuster/api/rest"
	"doorbuster/internal/timing"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store/ledger"

	"github.com/danielgtaylor/huma/v2"
)

// Description describes the list for the OpenAPI document.
const Description = "Returns one page of the sale's recorded orders, oldest first. " +
	"A list with a `status` other than `waiting`, and without a `buyer`, is sorted by `pay_by` instead. " +
	"A page may be short or empty, so go on until a response has no `next`."

// Statuses lists the statuses that a recorded order can have.
func Statuses() []string {
	return []string{"waiting", "unpaid", "confirmed", "expired", "cancelled", "failed"}
}

// Parameters describes the list's parameters for the OpenAPI document, except for the parameter "buyer".
func Parameters() []*huma.Param {
	status := rest.Param("query", "status", false, "List only the orders with this status")
	status.Schema.Enum = wire.Each(Statuses(), func(s string) any { return s })
	return append([]*huma.Param{
		rest.Param("path", "sale", true, "The sale's slug"),
		status,
		rest.Param("query", "sku", false, "List only the orders that contain this item"),
	}, rest.PageParams("The default is 100")...)
}

// Request is a validated request for one page.
type Request struct {
	slug, after string
	filter      ledger.OrderFilter
	limit       int

	WithBlocks bool // if true, the response is a [wire.OrdersWithBlocks]
}

// Parse validates a request. The function "parameter" returns a query parameter's value, or "" if it is absent.
func Parse(slug string, parameter func(name string) string) (Request, error) {
	filter := ledger.OrderFilter{
		Status: sale.Status(parameter("status")),
		SKU:    parameter("sku"),
		Buyer:  parameter("buyer"),
	}
	if filter.Status != "" && !slices.Contains(Statuses(), string(filter.Status)) {
		return Request{}, sale.Errorf(sale.InvalidRequest, "status must be one of %v", Statuses())
	}
	limit, err := rest.ParseLimit(parameter("limit"))
	request := Request{slug: slug, after: parameter("after"), filter: filter, limit: limit}
	return request, cmp.Or(err, sale.CheckText("sku", filter.SKU), sale.CheckText("buyer", filter.Buyer))
}

// Respond returns the page as JSON. Unless WithBlocks is set, that JSON has only the fields of [wire.Orders].
func (r Request) Respond(ctx context.Context, router *rest.Router, reader *ledger.Reader) (body []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, timing.Request)
	defer cancel()
	err = router.RunLarge(ctx, func() error {
		orders, next, err := reader.OrderPage(ctx, r.slug, r.filter, r.after, r.limit)
		if err != nil {
			return err
		}
		page := wire.OrdersWithBlocks{Orders: wire.Orders{Orders: wire.Each(orders, wire.OrderOf), Next: next}}
		if r.WithBlocks {
			buyers := wire.Each(orders, func(o sale.Order) string { return o.Buyer })
			if page.Blocked, page.BlockedEverywhere, err = reader.BlockedAmong(ctx, r.slug, buyers); err != nil {
				return err
			}
		}
		body, err = json.Marshal(page)
		return err
	})
	return body, err
}
