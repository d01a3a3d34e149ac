package admin

import (
	"context"
	"time"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store/backoffice"
)

// saleErasureTimeout is long enough for a sale with millions of orders.
const saleErasureTimeout = 30 * time.Minute

func (a *admin) routeErasures() {
	buyer := rest.Operation("erase-buyer", "DELETE /v1/buyers/{buyer}", "Erase a buyer's personal data")
	buyer.Description = "Removes the buyer's ID, the metadata and the operators' notes from the buyer's orders. " +
		"If the buyer has an order in a sale that is not closed, the request is refused with `buyer_in_use`, " +
		"unless you set `closed_only`."
	rest.Route(a.router, rest.WithTimeout(buyer, wholeSaleTimeout), a.eraseBuyer)

	whole := rest.Operation("erase-sale", "POST /v1/sales/{sale}/erasure", "Erase the buyers of a closed sale")
	whole.Description = "Removes the buyers' IDs, the metadata and the operators' notes from the sale's orders. " +
		"The orders, the payments and the totals are kept. If the request is interrupted, send it again."
	rest.Route(a.router, rest.WithTimeout(whole, saleErasureTimeout), a.eraseSale)
}

// DryRunQuery is the query parameter that turns an erasure into a preview.
type DryRunQuery struct {
	DryRun bool `query:"dry_run" doc:"Set this to true to count the orders without changing them"`
}

func (q DryRunQuery) erasure(ctx context.Context) backoffice.Erasure {
	return backoffice.Erasure{By: operatorOf(ctx), DryRun: q.DryRun}
}

func (q DryRunQuery) respond(e backoffice.Erased, err error) (*rest.Body[wire.Erased], error) {
	return rest.Respond(wire.Erased{
		DryRun:                q.DryRun,
		Orders:                e.Orders,
		ConfirmedWithMetadata: e.ConfirmedWithMetadata,
		KeptOrders:            e.KeptOrders,
		LiveSales:             e.LiveSales,
	}, err)
}

type eraseBuyerInput struct {
	DryRunQuery
	Buyer      string `path:"buyer" doc:"The buyer's ID in your shop"`
	ClosedOnly bool   `query:"closed_only" doc:"Set this to true to skip the sales that are not closed"`
}

func (a *admin) eraseBuyer(ctx context.Context, in *eraseBuyerInput) (*rest.Body[wire.Erased], error) {
	if err := sale.CheckName("buyer", in.Buyer); err != nil {
		return nil, err
	}
	return in.respond(a.store.BackOffice.EraseBuyer(ctx, in.Buyer, in.ClosedOnly, in.erasure(ctx)))
}

type eraseSaleInput struct {
	rest.SalePath
	DryRunQuery
	Body wire.SaleErasure
}

func (a *admin) eraseSale(ctx context.Context, in *eraseSaleInput) (*rest.Body[wire.Erased], error) {
	return in.respond(a.store.BackOffice.EraseSale(ctx, in.Sale, in.Body.KeepConfirmed, in.erasure(ctx)))
}
