package api

import (
	"context"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"
	"github.com/valyala/fasthttp"

	"doorbuster/api/auth"
	"doorbuster/api/rest"
	"doorbuster/internal/batch"
	"doorbuster/internal/money"
	"doorbuster/internal/timing"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store/query"
)

const cacheForASecond = "public, max-age=1"

// If a sale has more than largePageItems items, the door caches the sale's page in memory. The cache time is the number
// of items multiplied by pageTTLPerItem, for example 50 ms for 1,000 items. Without this cache, Redis would spend so
// much time reading items that orders would be delayed.
const (
	largePageItems = 500
	pageTTLPerItem = 50 * time.Microsecond
)

// A page is a sale's public JSON document, encoded and ready to send.
type page struct {
	body       *rest.Shared // nil while the sale's gate is being rebuilt
	hidden     bool
	inShop     bool
	earlyScope string // a buyer whose token has this scope may see the page of a hidden sale
}

// routePage adds the route of the sale page. Concurrent requests for one sale form a batch, and the door reads the sale
// once for the whole batch. The read starts only after all requests in the batch have arrived, so no request gets old
// data. Only a large sale (more than largePageItems items) can return old data, because its page is cached briefly.
func (d *Door) routePage() {
	limits := batch.Limits{Size: 50_000, Waiting: 2, Timeout: timing.Request}
	d.pages = batch.New(limits, func(ctx context.Context, slug string, readers []struct{}) ([]*page, error) {
		p, err := d.readPage(ctx, slug)
		return slices.Repeat([]*page{p}, len(readers)), err
	})
	op := rest.Operation("get-sale", "GET /v1/sales/{sale}",
		"Get a sale's public details and items (a CDN may cache the response for one second)")
	op = rest.Public(op)
	op.Parameters = []*huma.Param{
		rest.Param("path", "sale", true, "The sale's slug"),
		rest.Param("header", "If-None-Match", false,
			"The ETag of an earlier response. If the sale page has not changed since then, the door returns 304."),
	}
	headers := map[string]*huma.Header{
		"ETag": rest.Header(true, "Identifies this version of the sale page. Send it back in If-None-Match."),
	}
	op.Responses = rest.Responses{
		"200": {
			Description: "The sale page: a JSON document with the data that a storefront needs to show the sale.",
			Headers:     headers,
			Content:     rest.Content[wire.Page](d.router),
		},
		"304": {Description: "The sale page has not changed, so you can use your cached copy.", Headers: headers},
	}
	d.router.Native(op, d.getPage)
}

func (d *Door) getPage(ctx *fasthttp.RequestCtx, slug string) error {
	openToAnyOrigin(&ctx.Response.Header)
	p, err := d.visiblePage(ctx, slug)
	if err != nil {
		return err
	}
	cacheControl := cacheForASecond
	if p.hidden {
		cacheControl = ""
	}
	d.router.SendShared(ctx, p.body, rest.JSON, cacheControl)
	return nil
}

// visiblePage returns the sale's page, unless the sale is hidden from the caller.
func (d *Door) visiblePage(ctx *fasthttp.RequestCtx, slug string) (*page, error) {
	calls, cancel := d.contextFor(ctx, auth.Caller{}, slug)
	defer cancel()
	if err := d.store.Queries.CheckSale(calls, slug); err != nil {
		return nil, err
	}
	p, err := d.latestPage(calls, slug)
	switch {
	case err != nil:
		return nil, err
	case p.hidden && !d.maySeeHidden(bearerOf(ctx), p.earlyScope):
		return nil, sale.ErrSaleNotFound
	case p.body == nil:
		return nil, sale.ErrRebuilding
	}
	return p, nil
}

// earlyScope returns the token scope that a buyer needs for early access. Early access is a period before the sale's
// start in which selected buyers may order. Outside that period, earlyScope returns "".
func earlyScope(s sale.Sale, now time.Time) string {
	if !s.Early(now) {
		return ""
	}
	return s.EarlyScope
}

// maySeeHidden reports whether the caller may see a hidden sale. The caller needs either an API key, or a buyer token
// with the given scope.
func (d *Door) maySeeHidden(token, scope string) bool {
	if scope == "" {
		return d.apiKeys.Contains(token)
	}
	c, err := d.authenticate(token)
	return err == nil && (c.Backend || c.HasScope(scope))
}

// latestPage returns the sale's page. Only the pages of sales with many items are cached. If the page is not cached,
// this request joins other concurrent requests for the same sale. The door reads the sale once for all those requests.
func (d *Door) latestPage(ctx context.Context, slug string) (*page, error) {
	cached, _ := d.largePages.Load(slug)
	if p, ok := cached.(*page); ok {
		return p, nil
	}
	return d.pages.One(ctx, slug, struct{}{})
}

func (d *Door) readPage(ctx context.Context, slug string) (*page, error) {
	o, err := d.store.Queries.Page(ctx, slug)
	if err != nil {
		return nil, err
	}
	p := &page{hidden: o.Sale.HiddenFromPublic(o.Now()), earlyScope: earlyScope(o.Sale, o.Now())}
	p.inShop = o.Sale.Shop.Enabled
	if o.Current() {
		encoded, err := json.Marshal(pageOf(o))
		if err != nil {
			return nil, err
		}
		// If the page has not changed, reuse the copy that earlier responses are still sending.
		body := rest.NewShared(encoded)
		p.body = d.pageBodies.FindOrAdd(body.ETag(), func() *rest.Shared { return body })
	}
	if len(o.Items) > largePageItems {
		d.largePages.Store(slug, p)
		time.AfterFunc(time.Duration(len(o.Items))*pageTTLPerItem, func() { d.largePages.Delete(slug) })
	}
	return p, nil
}

func pageOf(o query.Overview) wire.Page {
	s := o.Sale
	items := wire.Each(o.Items, func(i sale.StockedItem) wire.PageItem {
		supply := o.Supply(i)
		item := wire.PageItem{
			SKU:           i.SKU,
			Name:          i.Name,
			Price:         i.Price,
			RegularPrice:  i.RegularPrice,
			ImageURL:      i.ImageURL,
			LimitPerBuyer: i.LimitPerBuyer,
			Paused:        i.Paused,
			Waiting:       o.Waiting(i),
			Availability:  supply.Availability(),
		}
		if s.ShowStock {
			item.Available = &supply.Available
		}
		return item
	})
	decimals, _ := money.Decimals(s.Currency)
	page := wire.Page{
		Slug:          s.Slug,
		Title:         s.Title,
		Description:   s.Description,
		ImageURL:      s.ImageURL,
		Currency:      s.Currency,
		Decimals:      decimals,
		State:         s.State(o.Now()),
		StartsAt:      wire.Time(s.StartsAt),
		EndsAt:        wire.Time(s.EndsAt),
		LimitPerBuyer: s.LimitPerBuyer,
		PaymentWindow: s.PaymentWindow,
		MaxLines:      s.MaxLines,
		BuyerMetadata: s.BuyerMetadata,
		WaitingList:   s.WaitingList,
		DrawAt:        wire.Time(s.DrawAt),
		EarlyStartsAt: wire.Time(s.EarlyStartsAt),
		EarlyScope:    s.EarlyScope,
		Shop:          wire.ShopOf(s.Shop),
		Items:         items,
	}
	if s.HasDraw() {
		page.Commitment = s.Draw.Commitment
	}
	return page
}
