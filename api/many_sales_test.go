package api_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"doorbuster/internal/wire"
	"doorbuster/test/rig"
)

// allPages reads every page of a list, and returns one field of each entry. The path must contain a query.
func allPages(caller rig.Caller, path, list, field string) string {
	var values []string
	for after := ""; ; {
		var page map[string]jsontext.Value
		var entries []map[string]jsontext.Value
		rig.Check(caller.T, json.Unmarshal([]byte(caller.Get(path+"&after="+after).Is("200").Body), &page))
		rig.Check(caller.T, json.Unmarshal(page[list], &entries))
		for _, entry := range entries {
			values = append(values, strings.Trim(string(entry[field]), `"`))
		}
		if after = strings.Trim(string(page["next"]), `"`); after == "" {
			return strings.Join(values, " ")
		}
	}
}

func startsIn(wait time.Duration) func(*wire.NewSale) {
	return func(s *wire.NewSale) {
		s.StartsAt = wire.Time(time.Now().Add(wait))
		s.EndsAt = wire.Time(time.Now().Add(wait + 2*time.Hour))
	}
}

func TestTheListOfSalesIsFilteredAndPaged(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	titled := func(title string) func(*wire.NewSale) { return func(s *wire.NewSale) { s.Title = title } }
	shop.Open(1, rig.Named("old-acme"), rig.Described, titled("Größe 100%"))
	shop.Open(1, rig.Named("old"))
	shop.Open(1, rig.Named("acme"), rig.Described)
	shop.Open(1, rig.Named("soon"), startsIn(time.Hour), titled("GRÖßE 1"))
	shop.Open(1, rig.Named("trial"), func(s *wire.NewSale) { s.Rehearsal = true })
	shop.CloseSale("old-acme")
	shop.CloseSale("old")

	for _, caller := range []rig.Caller{shop.Backend, shop.Admin} {
		for filter, want := range map[string]string{
			"":                                  "soon acme old old-acme",
			"state=closed":                      "old old-acme",
			"state=open,scheduled":              "soon acme",
			"q=ACME":                            "acme old-acme",
			"q=" + url.QueryEscape("größe"):     "soon old-acme",
			"q=%25":                             "old-acme",
			"metadata=seller:acme":              "acme old-acme",
			"metadata=seller:acm":               "",
			"metadata=seller:acme&state=closed": "old-acme",
		} {
			for _, limit := range []string{"&limit=1", "&limit=3", ""} {
				rig.Equal(t, filter+limit, allPages(caller, "/v1/sales?"+filter+limit, "sales", "slug"), want)
			}
		}
		cursor := rig.Decode[wire.SaleList](shop.Backend.Get("/v1/sales?limit=1")).Next
		for query, field := range map[string]string{
			"state=over": "state", "metadata=seller": "metadata", "limit=1001": "limit", "limit=0": "limit",
			"after=x": "after", "state=open&after=" + cursor: "after",
		} {
			caller.Get("/v1/sales?" + query).Is("invalid_request").Says(field)
		}
	}
	shop.Buyer("ann").Get("/v1/sales").Is("forbidden")
	shop.Anyone.Get("/v1/sales").Is("unauthenticated")
}

func TestTheCalendarShowsOnlyListedSalesThatAreOpenOrStartSoon(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	hidden := func(s *wire.NewSale) { s.Hidden = true }
	shop.Open(1, rig.Named("tomorrow"), rig.Described, startsIn(24*time.Hour))
	shop.Open(0, rig.Named("now"), rig.Described, hidden, func(s *wire.NewSale) {
		s.Items = append(s.Items, wire.NewItem{SKU: "sock", Price: 500, Stock: 1})
	})
	shop.Open(1, rig.Named("unlisted"))
	shop.Open(1, rig.Named("secret"), rig.Described, startsIn(time.Hour), hidden)
	shop.Open(1, rig.Named("far"), rig.Described, startsIn(8*24*time.Hour))
	shop.Open(1, rig.Named("over"), rig.Described)
	shop.CloseSale("over")

	rig.Equal(t, "sales", allPages(shop.Anyone, "/v1/calendar?limit=1", "sales", "slug"), "now tomorrow")
	calendar := shop.Anyone.Get("/v1/calendar").Has(`{"next": null, "sales": [
		{"state": "open", "lowest_price_minor": 500, "availability": "in_stock", "metadata": null},
		{"state": "scheduled", "image_url": "https://shop.example/sale.jpg"}]}`)
	rig.Equal(t, "Cache-Control", calendar.Header.Get("Cache-Control"), "public, max-age=1")
	shop.Anyone.Get("/v1/calendar?after=x").Is("invalid_request").Says("after")

	shop.Recorded(shop.Backend.Order("now", "k", `{"buyer": "ann", "sku": "sock"}`))
	rig.Eventually(t, "the calendar shows the sell-out", func() bool {
		return allPages(shop.Anyone, "/v1/calendar?", "sales", "availability") == "sold_out in_stock"
	})
}

func TestABuyersOrdersAreListedAcrossClosedLiveAndQueuedOnes(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	for _, slug := range []string{"closed", "live", "queued"} {
		shop.Open(9, rig.Named(slug))
	}
	shop.Open(0, rig.Named("waiting"), rig.WaitingList)
	for _, slug := range []string{"live", "closed", "waiting", "closed"} {
		shop.Recorded(shop.OrderFrom(slug, "ann"))
		shop.Recorded(shop.OrderFrom(slug, "bob"))
	}
	shop.CloseSale("closed")
	defer shop.PauseQueue()()
	shop.OrderFrom("queued", "ann").Is("202")

	const want = "queued closed waiting closed live"
	rig.Equal(t, "for the buyer", allPages(shop.Buyer("ann"), "/v1/orders?limit=2", "orders", "sale"), want)
	rig.Equal(t, "for the backend", allPages(shop.Backend, "/v1/orders?buyer=ann", "orders", "sale"), want)
	rig.Equal(t, "for staff", allPages(shop.Admin, "/v1/orders?buyer=ann&limit=1", "orders", "sale"), want)
	shop.Buyer("cat").Get("/v1/orders").Has(`{"orders": []}`)
	shop.Buyer("bob").Get("/v1/orders?buyer=ann").Is("forbidden")
	shop.Backend.Get("/v1/orders").Is("invalid_request").Says("buyer")
	cursor := rig.Decode[wire.Orders](shop.Buyer("ann").Get("/v1/orders?limit=1")).Next
	shop.Buyer("bob").Get("/v1/orders?after=" + cursor).Is("invalid_request").Says("after")
}

func TestDescriptionsArePublicAndMetadataIsNot(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1, rig.Described, rig.Limits(onePer("phone")))
	shop.Anyone.Get("/v1/sales/kicks").Has(`{"description": "First line\n<b>Second</b> line", "metadata": null,
		"limits": null, "image_url": "https://shop.example/sale.jpg",
		"items": [{"image_url": "https://shop.example/item.jpg", "regular_price_minor": 15000, "metadata": null}]}`)
	const private = `{"metadata": {"seller": "acme"}, "listed": true, "limits": [{"by": "phone"}],
		"items": [{"metadata": {"shelf": "7"}, "regular_price_minor": 15000}]}`
	shop.Admin.Get("/v1/sales/kicks").Has(private)
	shop.Admin.Get("/v1/sales/kicks/definition").Has(private)
	shop.Backend.Get("/v1/sales/kicks/items").Has(`{"items": [{"metadata": {"shelf": "7"}}]}`)
	shop.Buyer("ann").Get("/v1/sales/kicks/items").Is("forbidden")
	shop.Backend.Get("/v1/sales").Has(`{"sales": [{"metadata": {"seller": "acme"}}]}`)

	for _, address := range []string{"javascript:alert(1)", "data:image/png,x", "/sale.jpg",
		"https://me:pw@shop.example"} {
		body := `{"image_url": "` + address + `"}`
		shop.Change(body).Is("invalid_request").Says("image_url")
		shop.Admin.Do("PATCH /v1/sales/kicks/items/shoe", body).Is("invalid_request").Says("image_url")
	}
	shop.Change(`{"description": "` + strings.Repeat("x", 4097) + `"}`).Is("invalid_request").Says("description")
	shop.Change(`{"metadata": {}, "expect": {"metadata": {"seller": "other"}}}`).Is("changed_since")
	shop.Change(`{"description": null, "image_url": "", "metadata": {}, "limits": []}`).
		Has(`{"description": null, "image_url": null, "metadata": null, "limits": null}`)
	shop.Admin.Do("PATCH /v1/sales/kicks/items/shoe", `{"regular_price_minor": 0, "image_url": null}`).Is("200")
	shop.Anyone.Get("/v1/sales/kicks").Has(`{"description": null, "items": [{"image_url": null}]}`)
	rig.Equal(t, "audit", shop.Audit(), "")
}
