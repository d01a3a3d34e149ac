package api_test

import (
	"strings"
	"testing"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/test/rig"
)

const salePage = "/v1/sales/kicks"

func TestThePageSaysWhetherToStayAndSuitsACDN(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1, rig.Window(600))
	first := shop.Anyone.Get(salePage).Is("200", `"state":"open"`, `"availability":"in_stock"`, `"price_minor":10000`)
	rig.Equal(t, "Cache-Control", first.Header.Get("Cache-Control"), "public, max-age=1")
	rig.Equal(t, "origins", first.Header.Get("Access-Control-Allow-Origin"), "*")
	rig.Equal(t, "it shows stock", strings.Contains(first.Body, `"available"`), false)
	known := "If-None-Match: W/" + first.Header.Get("ETag")
	shop.Anyone.Get(salePage, known).Is("304")

	id := shop.Buy("ann").ID
	shop.Anyone.Get(salePage, known).Is("200", `"availability":"held"`)
	shop.Pay(id, "a").Is("200")
	shop.Anyone.Get(salePage).Is("200", `"availability":"sold_out"`)
	shop.Restock(3).Is("200")
	shop.Change(`{"title": "Autumn", "show_stock": true, "paused": true}`).Is("200")
	shop.Admin.Do("PATCH /v1/sales/kicks/items/shoe", `{"name": "Boot", "price_minor": 5}`).Is("200")
	shop.Anyone.Get(salePage).Is("200", `"title":"Autumn"`, `"state":"paused"`, `"name":"Boot","price_minor":5`, `"available":3`)

	rig.Equal(t, "Cache-Control", shop.Anyone.Get("/v1/sales/nothing").Is("sale_not_found").Header.Get("Cache-Control"), "no-store")
}

func TestAHiddenSaleDoesNotExistUntilItStarts(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1, func(s *wire.NewSale) { s.Hidden, s.StartsAt = true, wire.Time(time.Now().Add(time.Minute)) })
	ann := shop.Buyer("ann")
	for _, wiped := range []bool{false, true} {
		if wiped {
			shop.WipeRedis()
		}
		shop.Anyone.Get(salePage).Is("sale_not_found")
		ann.Get(salePage).Is("sale_not_found")
		ann.Get(salePage + "/orders").Is("sale_not_found")
		ann.Do(orders, `{"sku": "shoe"}`, "Idempotency-Key: k").Is("sale_not_found")
	}
	rig.Eventually(t, "the backend is told why", func() bool { return shop.Order("ann").Outcome() == "sale_not_started" })
	rig.Equal(t, "Cache-Control", shop.Backend.Get(salePage).Is("200", `"scheduled"`).Header.Get("Cache-Control"), "no-store")

	shop.Change(rig.JSON(wire.SaleChange{StartsAt: new(wire.Time(time.Now().Add(-time.Second)))})).Is("200")
	shop.Anyone.Get(salePage).Is("200", `"open"`)

	shop.End() // at a time before its start, as when a sale is called off
	shop.Anyone.Get(salePage).Is("sale_not_found")
	ann.Do(orders, `{"sku": "shoe"}`, "Idempotency-Key: k").Is("sale_not_found")
}

func TestAClosedSaleLeavesRedisAndGoesOnFromTheLedger(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(5)
	ann := shop.Buyer("ann")
	id := ann.Do(orders, `{"sku": "shoe"}`, "Idempotency-Key: k").Order().ID
	shop.CloseOut()

	ann.Do(orders, `{"sku": "shoe"}`, "Idempotency-Key: k").Is("200", `"status":"confirmed"`)
	ann.Do(orders, `{"sku": "shoe", "quantity": 2}`, "Idempotency-Key: k").Is("idempotency_key_reused")
	ann.Do(orders, `{"sku": "shoe"}`, "Idempotency-Key: new").Is("sale_ended")
	ann.Get(salePage+"/orders").Is("200", `"status":"confirmed"`)
	shop.Anyone.Get(salePage).Is("200", `"state":"closed"`)
	shop.Change(`{"ends_at": "2099-01-01T00:00:00Z"}`).Is("sale_ended")
	shop.Restock(1).Is("sale_ended")

	shop.Pay(id, "a").Is("200", `"applied"`)
	shop.Act(id, "cancel", `{"even_if_confirmed": true}`).Is("200")
	shop.Act(id, "refunds", `{"reference": "a"}`).Is("200")
	for _, path := range []string{"/v1/orders/" + string(id), salePage + "/orders"} {
		ann.Get(path).Is("200", `"status":"cancelled"`, `"status":"refunded"`)
	}
	keys := shop.Keys("doorbuster:{", ":kicks}:*")
	rig.Equal(t, "keys", len(keys), 1)
	rig.Equal(t, "under 1 KB", rig.Must(shop.Redis.MemoryUsage(t.Context(), keys[0]).Result())(t) < 1000, true)

	shop.WipeRedis()
	shop.Poll(id).Is("200", `"status":"cancelled"`)
	shop.Order("bob").Is("sale_ended")
}
