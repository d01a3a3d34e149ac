package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/valyala/fasthttp"

	"doorbuster/api/rest"
	"doorbuster/api/salelist"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

func (d *Door) routeLists() {
	sales := rest.Operation("list-sales", "GET /v1/sales", "List the shop's sales, newest first")
	sales.Description = backendOnlyDescription
	sales.Parameters = salelist.Parameters()
	sales = rest.WithResponses(sales, rest.Content[wire.SaleList](d.router), map[int]string{http.StatusOK: "The sales"})
	d.router.Native(sales, d.listSales)

	items := rest.Operation("list-items", "GET /v1/sales/{sale}/items", "List a sale's items, with their metadata")
	rest.Route(d.router, d.forBackend(rest.Large(items)), d.listItems)

	d.routeOrderList()

	orders := rest.Operation("list-buyer-orders", "GET /v1/orders", "List a buyer's orders in all sales, newest first")
	rest.Route(d.router, d.forBuyerOrBackend(rest.Large(orders)), d.listOrdersInAllSales)

	d.routeEvents()
}

func (d *Door) listSales(ctx *fasthttp.RequestCtx, _ string) error {
	c, err := d.authenticate(bearerOf(ctx))
	if err != nil {
		return err
	}
	if !c.Backend {
		return errBackendOnly
	}
	list, err := salelist.Parse(d.store.Ledger, queryParameters(ctx), d.describeSales)
	if err != nil {
		return err
	}
	calls, cancel := withDeadline(ctx)
	defer cancel()
	return d.router.Stream(calls, ctx, rest.JSON, rest.UnknownLength, func(calls context.Context) (rest.Piece, error) {
		var piece []byte
		err := d.router.RunLarge(calls, func() (err error) {
			piece, err = list.Next(calls)
			return err
		})
		return rest.PrivatePiece(piece, list.Size()), err
	})
}

func (d *Door) describeSales(_ context.Context, sales []salelist.Sale) ([][]byte, error) {
	now := d.store.Queries.Now()
	return salelist.EncodeEach(sales, func(s salelist.Sale) wire.Settings { return wire.SettingsOf(s.Sale, now) })
}

func (d *Door) listItems(ctx context.Context, in *rest.SalePath) (*rest.Body[wire.Items], error) {
	o, err := d.store.Queries.Overview(ctx, in.Sale)
	itemOf := func(i sale.StockedItem) wire.Item { return wire.ItemOf(i, o.Supply(i).Available, o.Waiting(i)) }
	return rest.Respond(wire.Items{Items: wire.Each(o.Items, itemOf)}, err)
}

// queryParameters returns a function that gives the value of a query parameter, or "" if the parameter is absent.
func queryParameters(ctx *fasthttp.RequestCtx) func(name string) string {
	return func(name string) string { return string(ctx.QueryArgs().Peek(name)) }
}

type buyerOrdersInput struct {
	rest.Page
	Buyer string `query:"buyer" doc:"The buyer's ID. It is required when you call with the API key"`
}

// allSalesCharge is how many extra requests a buyer's list of orders in all sales counts as, for the rate limit. The
// list looks into every live sale, so it costs much more than a poll.
const allSalesCharge = 9

func (d *Door) listOrdersInAllSales(ctx context.Context, in *buyerOrdersInput) (*rest.Body[wire.Orders], error) {
	c := callerOf(ctx)
	if c.ShopOnly {
		return nil, errNotInShop
	}
	buyer, err := c.ActingFor(nilIfEmpty(in.Buyer))
	if err != nil {
		return nil, err
	}
	page, err := d.store.Queries.OrdersInAllSales(ctx, buyer, in.After, in.Limit)
	if !c.Backend {
		d.limiter.charge(buyer, allSalesCharge+len(page.Orders)/ordersPerRequest)
	}
	orders := wire.Orders{Orders: wire.Each(page.Orders, wire.OrderOf), Next: page.Next}
	// Without the gates, the list could lack an order that was just accepted. A buyer might then order again.
	return rest.Respond(orders, cmp.Or(err, page.GateErr))
}

func nilIfEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
