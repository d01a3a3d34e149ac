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

	for _, path := range []string{"/v1/sales", "/v1/sales/kicks"} {
		shop.Admin.Get(path).Is("200", `"state":"scheduled"`, `"starts_at":"2097-03-01T04:30:00.000Z"`, `"payment_grace_seconds":30`,
			`"queued":0`, `"stock":100,"available":100,"unpaid":0,"confirmed":0`)
	}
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

func TestABadSaleNamesItsFaultAndLeavesNothing(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	item := `{"sku": "size-42", "name": "Size 42", "price_minor": 12900, "stock": 100, "limit_per_buyer": 1}`
	for _, c := range []struct{ old, bad, named string }{
		{`10:00:00+05:30`, `10:00:00`, "starts_at"},
		{`T11:00`, `T09:00`, "ends_at"},
		{`"kicks"`, `"Kicks!"`, "slug"},
		{`"kicks"`, `"` + strings.Repeat("k", 65) + `"`, "slug"},
		{`"EUR"`, `"euro"`, "currency"},
		{`"limit_per_buyer": 2, `, ``, "limit_per_buyer"},
		{`, "payment_window_seconds": 600`, ``, "payment_window_seconds"},
		{`600`, `-1`, "payment_window_seconds"},
		{`"title"`, `"Title"`, "Title"},
		{`12900`, `129.5`, "price_minor"},
		{`12900`, `100000000001`, "price_minor"},
		{`"stock": 100`, `"stock": -1`, "stock"},
		{`"stock": 100`, `"stock": 1000000001`, "stock"},
		{`"size-42"`, `"` + strings.Repeat("é", 128) + `"`, "sku"},
		{item, ``, "items"},
		{item, item + "," + item, "items[1].sku"},
		{item, item + strings.Repeat(","+item, sale.MaxItems), "items"},
	} {
		shop.Admin.Do("POST /v1/sales", strings.Replace(spring, c.old, c.bad, 1)).Is("invalid_request", c.named)
	}
	shop.Admin.Do("POST /v1/sales", spring+strings.Repeat(" ", 4<<20)).Is("too_large")
	shop.Admin.Get("/v1/sales").Is("200", `{"sales":[]}`)
}

func TestTheLargestSaleOpens(t *testing.T) {
	t.Parallel()
	rig.NeedServers(t) // under the race detector, miniredis takes longer than a call may
	shop := rig.NewShop(t)
	created := shop.Open(0, func(s *wire.NewSale) {
		s.Items = nil
		for i := range sale.MaxItems {
			s.Items = append(s.Items, wire.NewItem{SKU: fmt.Sprint("sku-", i), Price: 1, Stock: 1})
		}
	})
	rig.Equal(t, "last item", created.Items[sale.MaxItems-1], wire.Item{SKU: "sku-4999", Name: "sku-4999", Price: 1, Stock: 1, Available: 1})
	shop.OrderWith("k", wire.NewOrder{Buyer: new("ann"), SKU: "sku-4999"}).Is("202")
}

func TestTheAdminListenerNeedsItsKeyAndItsOwnOrigin(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1)
	shop.Buy("ann")
	browser := rig.Caller{T: t, URL: shop.Admin.URL}
	basic := "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("anyone:"+servers.AdminKey))
	for _, path := range []string{"/v1/sales", "/queues/", "/queues/api/queues", "/openapi.json", "/"} {
		rig.Contains(t, browser.Get(path).Is("unauthenticated").Header.Get("WWW-Authenticate"), "Basic")
		rig.Caller{T: t, URL: shop.Admin.URL, Bearer: servers.APIKey}.Get(path).Is("unauthenticated")
	}
	browser.Get("/healthz").Is("200")
	browser.Get("/queues/", basic).Is("200", "<html")

	queue := shop.Connect().Queue
	pause := "POST /queues/api/queues/" + queue.Name + ":pause"
	browser.Do(pause, "", basic, "Sec-Fetch-Site: cross-site").Is("forbidden")
	browser.Do(pause, "", basic, "Origin: https://elsewhere.example").Is("forbidden")
	browser.Do("POST /v1/sales", spring, basic, "Sec-Fetch-Site: same-site").Is("forbidden")
	rig.Equal(t, "paused", rig.Must(queue.Paused(t.Context()))(t), false)
	browser.Do(pause, "", basic, "Sec-Fetch-Site: same-origin").Is("204")
	rig.Equal(t, "paused", rig.Must(queue.Paused(t.Context()))(t), true)
}
