package api

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"

	"doorbuster/api/rest"
	"doorbuster/internal/batch"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store"
)

var anyOrigin, pageHeaders, forASecond = []string{"*"}, []string{"Date, ETag, Retry-After"}, []string{"public, max-age=1"}

// page is a sale's page, ready to be sent.
type page struct {
	body      []byte // nil while the sale's gate is being rebuilt
	etag      []string
	concealed bool
}

// routePage lets all who are waiting for a sale's page share one reading of it.
// That reading starts after they have asked, so only a very large page is ever old.
func (d *Door) routePage() {
	d.pages = batch.New(batch.Limits{Size: 50_000, Waiting: 2, Timeout: rest.Patience},
		func(ctx context.Context, slug string, readers []struct{}) ([]*page, error) {
			p, err := d.readPage(ctx, slug)
			return slices.Repeat([]*page{p}, len(readers)), err
		})
	op := rest.Public(rest.Operation("get-sale", "GET /v1/sales/{sale}", "Get a sale's page, which a CDN may keep for a second"))
	op.Parameters = []*huma.Param{rest.Param("path", "sale", true, "The sale's slug")}
	d.router.Plain(op, rest.Content[wire.Page](d.router), map[int]string{http.StatusOK: "The page"}, d.getPage)
}

func (d *Door) getPage(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	delete(header, "Vary") // one copy serves every origin
	header["Access-Control-Allow-Origin"] = anyOrigin
	header["Access-Control-Expose-Headers"] = pageHeaders
	p, err := d.page(r)
	if err != nil {
		d.router.Fail(w, err)
		return
	}
	if header["Etag"] = p.etag; !p.concealed {
		header["Cache-Control"] = forASecond
	}
	if known := r.Header.Get("If-None-Match"); known == "*" || strings.Contains(known, p.etag[0]) {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	rest.Write(w, http.StatusOK, rest.JSON, p.body)
}

func (d *Door) page(r *http.Request) (_ *page, err error) {
	slug := r.PathValue("sale")
	if !sale.ValidSlug(slug) {
		return nil, sale.ErrSaleNotFound
	}
	kept, _ := d.largePages.Load(slug)
	p, fresh := kept.(*page)
	if !fresh {
		p, err = d.pages.One(batched(), slug, struct{}{})
	}
	switch {
	case err != nil:
		return nil, err
	case p.concealed && !d.apiKey.Matches(rest.Bearer(r)):
		return nil, sale.ErrSaleNotFound
	case p.body == nil:
		return nil, store.ErrRebuilding
	}
	return p, nil
}

func (d *Door) readPage(ctx context.Context, slug string) (*page, error) {
	o, err := d.store.Page(ctx, slug)
	if err != nil {
		return nil, err
	}
	p := &page{concealed: o.Sale.Concealed(o.Now())}
	if o.Current() {
		p.body, err = json.Marshal(pageOf(o))
		digest := sha256.Sum256(p.body)
		p.etag = []string{`"` + base64.RawURLEncoding.EncodeToString(digest[:12]) + `"`}
	}
	// Read without a break, thousands of items would keep Redis from the orders.
	if items := len(o.Items); items > 500 && err == nil {
		d.largePages.Store(slug, p)
		time.AfterFunc(time.Duration(items)*50*time.Microsecond, func() { d.largePages.Delete(slug) })
	}
	return p, err
}

func pageOf(o store.Overview) wire.Page {
	s := o.Sale
	return wire.Page{
		Slug: s.Slug, Title: s.Title, Currency: s.Currency, State: s.State(o.Now()), StartsAt: wire.Time(s.StartsAt), EndsAt: wire.Time(s.EndsAt),
		LimitPerBuyer: s.LimitPerBuyer, PaymentWindow: s.PaymentWindow,
		Items: wire.Each(o.Items, func(i sale.Stocked) wire.PageItem {
			units := o.Units(i)
			item := wire.PageItem{
				SKU: i.SKU, Name: i.Name, Price: i.Price, LimitPerBuyer: i.LimitPerBuyer, Paused: i.Paused, Availability: units.Availability(),
			}
			if s.ShowStock {
				item.Available = new(units.Available())
			}
			return item
		}),
	}
}
