package openapi_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

func TestEveryDoorResponseMatchesTheOpenAPIDocument(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	door := newListener(t, shop.Backend)
	door.do("200", "GET /v1/sales", "")
	shop.Open(2, rig.Window(600), rig.Described, func(s *wire.NewSale) { s.ShowStock = true })
	door.do("200", "GET /v1/calendar", "")
	door.do("200", "GET /v1/sales/kicks/items", "")
	door.do("invalid_request", "GET /v1/calendar?limit=0", "")
	door.do("200", "GET /v1/sales", "")
	door.do("200", "GET /v1/sales/kicks/orders?buyer=ann", "")
	door.do("200", "GET /v1/sales/kicks/events", "")
	page := door.do("200", "GET /v1/sales/kicks", "")
	door.do("304", "GET /v1/sales/kicks", "", "If-None-Match: "+page.Header.Get("ETag"))

	const ordering = "POST /v1/sales/kicks/orders"
	const body = `{"buyer": "ann", "sku": "shoe", "quantity": 1, "expected_price_minor": 10000}`
	order := door.do("202", ordering, body, "Idempotency-Key: first").Header.Get("Location")
	door.do("200", ordering, body, "Idempotency-Key: first")
	door.do("sold_out", ordering, `{"buyer": "bob", "sku": "shoe", "quantity": 2}`, "Idempotency-Key: first")
	door.do("invalid_request", ordering, `{`, "Idempotency-Key: second")
	door.do("200", "GET "+order, "", "Prefer: wait=5")

	later := wire.Time(time.Now().Add(time.Hour))
	door.do("200", "POST "+order+"/extend", `{"pay_by": "`+later+`"}`)
	door.do("200", "PATCH "+order, `{"metadata": {"street": "1 High St"}}`)
	door.do("200", "POST "+order+"/change", `{"lines": [{"sku": "shoe"}], "version": 1}`)
	door.do("order_changed", "POST "+order+"/change", `{"lines": [{"sku": "shoe", "quantity": 2}], "version": 1}`)
	door.do("sold_out", ordering, `{"buyer": "bob", "lines": [{"sku": "shoe", "quantity": 2}]}`, "Idempotency-Key: a")
	door.do("200", "POST "+order+"/payments", `{"reference": "first", "amount_minor": 10000}`)
	door.do("200", "POST "+order+"/payments", `{"reference": "second"}`)
	door.do("invalid_request", "POST "+order+"/payments", `{"reference": 1}`)
	door.do("200", "POST "+order+"/refunds", `{"reference": "second"}`)
	door.do("200", "POST "+order+"/cancel", `{"even_if_confirmed": true}`)
	door.do("200", "GET "+order, "")
	door.do("200", "GET /v1/sales/kicks/orders?buyer=ann", "")

	shop.RefuseBuyer("cat")
	failed := shop.Buy("cat")
	rig.Equal(t, "status", failed.Status, sale.Failed)
	door.do("200", "GET /v1/orders/"+string(failed.ID), "")
	door.do("200", "GET /v1/sales/kicks/events?limit=1000", "")
	door.do("200", "GET /v1/sales/kicks/orders?status=failed", "")

	shop.Open(1, rig.Named("raffle"), rig.DrawIn(time.Minute))
	entered := shop.Recorded(shop.OrderFrom("raffle", "ann"))
	door.do("200", "GET /v1/sales/raffle", "")
	door.do("200", "GET /v1/sales/raffle/draw", "")
	door.do("not_drawn", "GET /v1/sales/raffle/draw/list", "")
	shop.Admin.Do("PATCH /v1/sales/raffle", rig.DrawNow).Is("200")
	door.do("200", "GET /v1/orders/"+string(entered.ID)+"?after=2", "", "Prefer: wait=20")
	shop.Await(entered.ID, sale.Confirmed)
	door.do("200", "GET /v1/sales/raffle/draw", "")
	door.do("200", "GET /v1/sales/raffle/draw/list", "")
	door.do("200", "GET /v1/orders?buyer=ann&limit=1", "")
	door.do("200", "GET /v1/sales?limit=1", "")
	shop.AwaitFeed("*", 8)
	door.do("200", "GET /v1/events?types=*", "")
	door.do("200", "GET /v1/time", "")
	door.do("too_large", "GET /v1/time", strings.Repeat(" ", 20_000))
	door.finish()
}

func TestEveryAdminResponseMatchesTheOpenAPIDocument(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	receiver.Status.Store(http.StatusBadRequest)
	shop := rig.NewShop(t, receiver.Option)
	admin := newListener(t, shop.Admin)
	definition := rig.JSON(rig.NewSale(5, rig.Window(600), rig.Described))
	admin.do("200", "GET /v1/sales", "")
	admin.do("201", "POST /v1/sales", definition)
	admin.do("200", "POST /v1/sales", definition)
	admin.do("sale_exists", "POST /v1/sales", rig.JSON(rig.NewSale(6)))

	readAll := func() { // called twice: first when the API returns empty lists, then when the lists have data
		for _, path := range []string{"", "/blocked", "/activity", "/log", "/audit", "/definition", "/orders?limit=1"} {
			admin.do("200", "GET /v1/sales/kicks"+path, "")
		}
		for _, path := range []string{"/orders.csv", "/lines.csv", "/payments.csv", "/shipments.csv"} {
			admin.do("200", "GET /v1/sales/kicks"+path, "")
		}
		for _, path := range []string{"sales", "sales?brief=true", "orders?buyer=ann", "orders?reference=first",
			"blocked"} {
			admin.do("200", "GET /v1/"+path, "")
		}
		admin.do("200", "POST /v1/sales/kicks/cancellations", `{"sku": "shoe", "dry_run": true}`)
	}
	readAll()

	order := shop.Buy("ann").ID
	shop.Pay(order, "first").Is("200")
	shop.Buy("bob")
	admin.do("200", "PATCH /v1/sales/kicks", `{"title": "Kicks"}`)
	admin.do("201", "POST /v1/sales/kicks/items", `{"sku": "sock", "price_minor": 500, "stock": 3}`)
	admin.do("201", "POST /v1/sales/kicks/pools", `{"name": "shelf", "stock": 3}`)
	admin.do("200", "POST /v1/sales/kicks/pools/shelf/stock", `{"delta": 1}`, "Idempotency-Key: shelf")
	admin.do("200", "PATCH /v1/sales/kicks/items/sock", `{"paused": true, "pools": ["shelf"]}`)
	admin.do("200", "PUT /v1/sales/kicks/pools/shelf/stock", `{"stock": 3}`)
	admin.do("200", "PUT /v1/sales/kicks/items/sock/stock", `{"stock": 3}`)
	admin.do("200", "POST /v1/sales/kicks/items/sock/stock", `{"delta": 1}`, "Idempotency-Key: first")
	admin.do("204", "PUT /v1/sales/kicks/blocked/bot", "")
	admin.do("204", "PUT /v1/blocked/bot", "")
	rig.Eventually(t, "the webhook fails", func() bool { return shop.Sale().Webhook.Failures > 0 })
	admin.do("200", "POST /v1/sales/kicks/webhook/skip", "")
	admin.do("200", "POST /v1/sales/kicks/cancellations", `{"buyers": ["bob", "nobody"], "note": "a test"}`)
	admin.do("200", "GET /v1/orders/"+string(order), "")
	readAll()

	admin.do("204", "DELETE /v1/sales/kicks/blocked/bot", "")
	admin.do("204", "DELETE /v1/blocked/bot", "")
	admin.do("200", "POST /v1/orders/"+string(order)+"/change",
		`{"lines": [{"sku": "shoe", "quantity": 2}], "version": 3}`)
	admin.do("200", "GET /v1/orders/"+string(order), "")
	admin.do("200", "POST /v1/orders/"+string(order)+"/payments", `{"reference": "top-up"}`)
	admin.do("changed_since", "PATCH /v1/sales/kicks", `{"title": "New", "expect": {"title": "Old"}}`)
	admin.do("200", "GET /v1/health", "")
	admin.do("200", "POST /v1/orders/"+string(order)+"/cancel", `{"even_if_confirmed": true, "keep_minor": 100}`)
	admin.do("200", "GET /v1/sales/kicks/refunds-due", "")
	admin.do("200", "POST /v1/orders/"+string(order)+"/refunds", `{"reference": "first"}`)
	admin.do("204", "DELETE /v1/sales/kicks/items/sock", "")
	admin.do("204", "DELETE /v1/sales/kicks/pools/shelf", "")
	admin.do("200", "DELETE /v1/buyers/nobody", "")
	admin.do("200", "GET /v1/currencies/EUR", "")
	admin.do("200", "POST /v1/item-files?currency=EUR", "sku,price,stock\na,1,1\nb,x,1\n", "Content-Type: text/csv")
	admin.do("200", "POST /v1/sales/kicks/repair", "")
	admin.do("200", "GET /v1/doctor", "")
	admin.do("200", "GET /v1/whoami", "")
	admin.do("201", "POST /v1/sales", rig.JSON(rig.NewSale(1, rig.Named("raffle"), rig.DrawIn(time.Minute))))
	admin.do("200", "PATCH /v1/sales/raffle", `{"draw_at": null}`)
	rehearsal := rig.NewSale(1, func(s *wire.NewSale) {
		s.Slug = "trial"
		s.Rehearsal = true
	})
	admin.do("201", "POST /v1/sales", rig.JSON(rehearsal))
	admin.do("204", "DELETE /v1/sales/trial", "")
	shop.EndAndClose()
	admin.do("200", "POST /v1/sales/kicks/erasure", `{"keep_confirmed": true}`)
	admin.finish()
}

func TestTheWebhookMatchesTheOpenAPIDocument(t *testing.T) {
	t.Parallel()
	type delivery struct {
		header http.Header
		body   []byte
	}
	deliveries := make(chan delivery, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			deliveries <- delivery{header: r.Header, body: body}
		}
	}))
	t.Cleanup(receiver.Close)
	shop := rig.NewShop(t, func(c *app.Config) {
		c.Worker.WebhookURL = receiver.URL
		c.Worker.WebhookSecret = servers.WebhookSecret
	})
	shop.Open(1)
	shop.Buy("ann")
	rig.Eventually(t, "a webhook arrives", func() bool { return len(deliveries) > 0 })
	got := <-deliveries

	door := newListener(t, shop.Backend)
	webhook := door.Webhooks["events"]["post"]
	door.checkBody("the webhook", webhook.RequestBody, got.header.Get("Content-Type"), string(got.body))
	rig.Equal(t, "described headers", len(webhook.Parameters), 3)
	for _, header := range webhook.Parameters {
		rig.Equal(t, header.Name+" is sent", got.header.Get(header.Name) != "", true)
	}
}
