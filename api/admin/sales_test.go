package admin_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

const spring = `{"slug": "kicks", "title": "Spring drop", "currency": "EUR",
	"starts_at": "2097-03-01T10:00:00+05:30", "ends_at": "2097-03-01T11:00:00+05:30",
	"limit_per_buyer": 2, "payment_window_seconds": 600,
	"items": [{"sku": "size-42", "name": "Size 42", "price_minor": 12900, "stock": 100, "limit_per_buyer": 1}]}`

func TestASaleIsCreatedOnce(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	replies := rig.AtOnce(8, func(int) rig.Reply { return shop.Admin.Do("POST /v1/sales", spring) })
	rig.Equal(t, "answers", fmt.Sprint(rig.Tally(replies)), "map[200:7 201:1]")
	shop.Admin.Do("POST /v1/sales", strings.Replace(spring, `"stock": 100`, `"stock": 101`, 1)).Is("sale_exists")

	const created = `{
		"state": "scheduled", "starts_at": "2097-03-01T04:30:00.000Z", "payment_grace_seconds": 30, "queued": 0,
		"items": [{"stock": 100, "available": 100, "unpaid": 0, "confirmed": 0}]
	}`
	shop.Admin.Get("/v1/sales").Is("200").Has(`{"sales": [` + created + `]}`)
	shop.Admin.Get("/v1/sales/kicks").Is("200").Has(created)
	shop.Admin.Get("/v1/sales/other").Is("sale_not_found")
}

func TestEveryDoorKnowsANewSaleAtOnce(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	other := shop.Start(rig.NoWorker)
	other.Order("ann").Is("sale_not_found")
	shop.Open(1)
	other.Order("ann").Is("202")
}

func TestAnInvalidSaleNamesTheFieldAndCreatesNothing(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	item := `{"sku": "size-42", "name": "Size 42", "price_minor": 12900, "stock": 100, "limit_per_buyer": 1}`
	for _, c := range []struct{ old, bad, named string }{
		{old: `10:00:00+05:30`, bad: `10:00:00`, named: "starts_at"},
		{old: `T11:00`, bad: `T09:00`, named: "ends_at"},
		{old: `"kicks"`, bad: `"Kicks!"`, named: "slug"},
		{old: `"kicks"`, bad: `"` + strings.Repeat("k", 65) + `"`, named: "slug"},
		{old: `"EUR"`, bad: `"euro"`, named: "currency"},
		{old: `"limit_per_buyer": 2, `, bad: ``, named: "limit_per_buyer"},
		{old: `, "payment_window_seconds": 600`, bad: ``, named: "payment_window_seconds"},
		{old: `600`, bad: `-1`, named: "payment_window_seconds"},
		{old: `"title"`, bad: `"Title"`, named: "Title"},
		{old: `12900`, bad: `129.5`, named: "price_minor"},
		{old: `12900`, bad: `100000000001`, named: "price_minor"},
		{old: `"stock": 100`, bad: `"stock": -1`, named: "stock"},
		{old: `"stock": 100`, bad: `"stock": 1000000001`, named: "stock"},
		{old: `"size-42"`, bad: `"` + strings.Repeat("é", 128) + `"`, named: "sku"},
		{old: item, bad: ``, named: "items"},
		{old: item, bad: item + "," + item, named: "items[1].sku"},
		{old: item, bad: item + strings.Repeat(","+item, sale.MaxItems), named: "items"},
	} {
		body := strings.Replace(spring, c.old, c.bad, 1)
		shop.Admin.Do("POST /v1/sales", body).Is("invalid_request").Says(c.named)
	}
	shop.Admin.Do("POST /v1/sales", spring+strings.Repeat(" ", 4<<20)).Is("too_large")
	shop.Admin.Get("/v1/sales").Is("200").Has(`{"sales": []}`)
}

// This test creates a sale with the maximum number of items. Creating such a sale needs Doorbuster's slowest Redis
// call. That call could time out if other tests used Redis at the same time. So this test does not run in parallel.
func TestTheLargestSaleOpens(t *testing.T) {
	// This test needs a real Redis. With the race detector on, miniredis is so slow that the call times out.
	rig.NeedServers(t)
	shop := rig.NewShop(t)
	created := shop.Open(0, func(s *wire.NewSale) {
		s.Items = nil
		for i := range sale.MaxItems {
			s.Items = append(s.Items, wire.NewItem{SKU: fmt.Sprint("sku-", i), Price: 1, Stock: 1})
		}
	})
	want := wire.Item{SKU: "sku-4999", Name: "sku-4999", Price: 1, Stock: 1, Available: 1}
	rig.Same(t, "last item", created.Items[sale.MaxItems-1], want)
	shop.OrderWith("k", wire.NewOrder{Buyer: new("ann"), SKU: "sku-4999"}).Is("202")
}

func TestTheAdminListenerNeedsItsKeyAndItsOwnOrigin(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1)
	shop.Buy("ann")
	browser := rig.Caller{T: t, URL: shop.Admin.URL}
	backend := rig.Caller{T: t, URL: shop.Admin.URL, Bearer: servers.APIKey}
	basic := "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("anyone:"+servers.AdminKey))
	for _, path := range []string{"/v1/sales", "/queues/", "/queues/api/queues", "/openapi.json", "/"} {
		challenge := browser.Get(path).Is("unauthenticated").Header.Get("WWW-Authenticate")
		rig.Contains(t, challenge, "Basic")
		backend.Get(path).Is("unauthenticated")
	}
	browser.Get("/healthz").Is("200")
	rig.Contains(t, browser.Get("/queues/", basic).Is("200").Body, "<html")

	queue := shop.Connect().Queue
	pause := "POST /queues/api/queues/" + queue.Name + ":pause"
	browser.Do(pause, "", basic, "Sec-Fetch-Site: cross-site").Is("forbidden")
	browser.Do(pause, "", basic, "Origin: https://elsewhere.example").Is("forbidden")
	browser.Do("POST /v1/sales", spring, basic, "Sec-Fetch-Site: same-site").Is("forbidden")
	rig.Equal(t, "paused", rig.Must(queue.Paused(t.Context()))(t), false)
	browser.Do(pause, "", basic, "Sec-Fetch-Site: same-origin").Is("204")
	rig.Equal(t, "paused", rig.Must(queue.Paused(t.Context()))(t), true)
}
