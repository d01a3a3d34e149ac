package admin

import (
	"context"
	"net/http"
	"time"

	"doorbuster/api/rest"
	"doorbuster/internal/money"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store/query"
)

// createSaleOutput is the response to creating a sale. The HTTP status is 201 for a new sale. It is 200 if an earlier
// request has already created the sale with the same definition.
type createSaleOutput struct {
	Status int
	Body   wire.Sale
}

func (a *admin) routeSales() {
	create := rest.Operation("create-sale", "POST /v1/sales", "Create a sale")
	create.Description = "Returns 201 with the new sale. You can safely retry this request: " +
		"sending the same definition again creates nothing, and returns 200."
	create.DefaultStatus = http.StatusCreated
	create.Responses = rest.Responses{
		"200": {
			Description: "A sale with this definition already exists. The response shows its current state",
			Content:     rest.Content[wire.Sale](a.router),
		},
	}
	// Creating a sale needs a long timeout, because the sale may have thousands of items.
	rest.Route(a.router, rest.WithTimeout(create, wholeSaleTimeout), a.createSale)

	a.routeSaleList()
	rest.Route(a.router, rest.Large(rest.Operation("get-sale", "GET /v1/sales/{sale}", "Get a sale")), a.getSale)

	definition := rest.Operation("get-definition", "GET /v1/sales/{sale}/definition", "Get a sale's definition")
	definition.Description = "Returns the sale's current settings and stock, in the format that POST /v1/sales " +
		"accepts. You can use the response to copy the sale."
	rest.Route(a.router, rest.Large(definition), a.getDefinition)
}

func (a *admin) getDefinition(ctx context.Context, in *rest.SalePath) (*rest.Body[wire.NewSale], error) {
	catalogue, err := a.store.Ledger.Catalogue(ctx, in.Sale)
	return rest.Respond(wire.DefinitionOf(catalogue), err)
}

func (a *admin) createSale(ctx context.Context, in *struct{ Body wire.NewSale }) (*createSaleOutput, error) {
	create, err := in.Body.Create()
	if err != nil {
		return nil, err
	}
	create.By = operatorOf(ctx)
	if create.Settings.IdentityKey, err = a.identityKeyFor(ctx, &create.Settings.Limits); err != nil {
		return nil, err
	}
	repeat, err := a.store.BackOffice.Create(ctx, create)
	if err != nil {
		return nil, err
	}
	out := &createSaleOutput{Status: http.StatusCreated}
	if repeat {
		out.Status = http.StatusOK
	}
	out.Body, err = a.sale(ctx, create.Settings.Slug)
	return out, err
}

// identityKeyFor returns the ID of the identity key for a sale with the given limits, which may be nil. The result is
// empty if the limits need no key.
func (a *admin) identityKeyFor(ctx context.Context, limits *sale.Limits) (string, error) {
	if limits == nil || !limits.UseIdentities() || a.identityKey.ID() == "" {
		return "", nil
	}
	return a.identityKey.ID(), a.store.BackOffice.AdmitIdentityKey(ctx, a.identityKey, limits)
}

func (a *admin) getSale(ctx context.Context, in *rest.SalePath) (*rest.Body[wire.Sale], error) {
	return rest.Respond(a.sale(ctx, in.Sale))
}

func (a *admin) sale(ctx context.Context, slug string) (wire.Sale, error) {
	o, err := a.store.Queries.Overview(ctx, slug)
	s := saleOf(o)
	if s.Shop != nil && a.shopURL != "" {
		s.ShopPage = a.shopURL + "/s/" + slug
	}
	return s, err
}

func summary(s sale.Sale, now time.Time) wire.Sale {
	decimals, _ := money.Decimals(s.Currency)
	return wire.Sale{
		Settings: wire.SettingsOf(s, now),
		Decimals: decimals,
		Totals:   wire.Totals(s.Totals),
		Draw:     wire.DrawStateOf(s),
	}
}

func saleOf(o query.Overview) wire.Sale {
	s := summary(o.Sale, o.Now())
	s.Gate = o.Gate()
	s.Webhook = &wire.Webhook{
		LagSeconds:   o.Webhook.Lag.Seconds(),
		Failures:     o.Webhook.Failures,
		LastError:    o.Webhook.LastError,
		RefusedEvent: o.Webhook.RefusedEvent,
	}
	s.Queued = o.Backlog().Orders
	s.OldestQueuedSeconds = o.Backlog().OldestAge.Seconds()
	for _, item := range o.Items {
		s.Items = append(s.Items, wire.ItemOf(item, o.Supply(item).Available, o.Waiting(item)))
	}
	for _, pool := range o.Pools {
		s.Pools = append(s.Pools, wire.PoolOf(pool, o.PoolUnits(pool).Available()))
	}
	return s
}
