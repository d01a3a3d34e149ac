package api_test

import (
	"strings"
	"testing"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/test/rig"
)

const salePage = "/v1/sales/kicks"

func TestTheSalePageShowsAvailabilityAndIsCacheable(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1, rig.Window(600))
	first := shop.Anyone.Get(salePage).Is("200").Has(`{
		"state": "open",
		"items": [{"availability": "in_stock", "price_minor": 10000, "available": null}]
	}`)
	rig.Equal(t, "Cache-Control", first.Header.Get("Cache-Control"), "public, max-age=1")
	rig.Equal(t, "origins", first.Header.Get("Access-Control-Allow-Origin"), "*")
	known := "If-None-Match: W/" + first.Header.Get("ETag")
	shop.Anyone.Get(salePage, known).Is("304")

	id := shop.Buy("ann").ID
	shop.Anyone.Get(salePage, known).Is("200").Has(`{"items": [{"availability": "held"}]}`)
	shop.Pay(id, "a").Is("200")
	shop.Anyone.Get(salePage).Is("200").Has(`{"items": [{"availability": "sold_out"}]}`)
	shop.Restock(3).Is("200")
	shop.Change(`{"title": "Autumn", "show_stock": true, "paused": true}`).Is("200")
	shop.Admin.Do("PATCH /v1/sales/kicks/items/shoe", `{"name": "Boot", "price_minor": 5}`).Is("200")
	shop.Anyone.Get(salePage).Is("200").Has(`{
		"title": "Autumn",
		"state": "paused",
		"items": [{"name": "Boot", "price_minor": 5, "available": 3}]
	}`)

	unknown := shop.Anyone.Get("/v1/sales/nothing").Is("sale_not_found")
	rig.Equal(t, "Cache-Control", unknown.Header.Get("Cache-Control"), "private, no-store")
}

func TestAHiddenSaleIsNotFoundUntilItStarts(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1, func(s *wire.NewSale) {
		s.Hidden = true
		s.StartsAt = wire.Time(time.Now().Add(time.Minute))
	})
	ann := shop.Buyer("ann")
	wantHidden := func() {
		shop.Anyone.Get(salePage).Is("sale_not_found")
		ann.Get(salePage).Is("sale_not_found")
		ann.Get(salePage + "/orders").Is("sale_not_found")
		ann.Do(orders, `{"sku": "shoe"}`, "Idempotency-Key: k").Is("sale_not_found")
	}
	wantHidden()
	shop.WipeRedis()
	wantHidden()
	rig.Eventually(t, "the backend gets sale_not_started", func() bool {
		return shop.Order("ann").Outcome() == "sale_not_started"
	})
	preview := shop.Backend.Get(salePage).Is("200").Has(`{"state": "scheduled"}`)
	rig.Equal(t, "Cache-Control", preview.Header.Get("Cache-Control"), "private, no-store")

	justNow := wire.Time(time.Now().Add(-time.Second))
	shop.Change(rig.JSON(wire.SaleChange{StartsAt: &justNow})).Is("200")
	shop.Anyone.Get(salePage).Is("200").Has(`{"state": "open"}`)

	// The start time is one second ago, and shop.End sets the end time to one minute ago. The sale then counts as never
	// opened, because it ends before it starts. So the sale becomes hidden again, and buyers get "sale_not_found".
	shop.End()
	shop.Anyone.Get(salePage).Is("sale_not_found")
	ann.Do(orders, `{"sku": "shoe"}`, "Idempotency-Key: k").Is("sale_not_found")
}

func TestAClosedSaleFreesRedisAndIsReadFromTheLedger(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(5)
	ann := shop.Buyer("ann")
	id := ann.Do(orders, `{"sku": "shoe"}`, "Idempotency-Key: k").Order().ID
	shop.EndAndClose()

	ann.Do(orders, `{"sku": "shoe"}`, "Idempotency-Key: k").Is("200").Has(`{"status": "confirmed"}`)
	ann.Do(orders, `{"sku": "shoe", "quantity": 2}`, "Idempotency-Key: k").Is("idempotency_key_reused")
	ann.Do(orders, `{"sku": "shoe"}`, "Idempotency-Key: new").Is("sale_ended")
	ann.Get(salePage + "/orders").Is("200").Has(`{"orders": [{"status": "confirmed"}]}`)
	shop.Anyone.Get(salePage).Is("200").Has(`{"state": "closed"}`)
	shop.Change(`{"ends_at": "2099-01-01T00:00:00Z"}`).Is("sale_ended")
	shop.Restock(1).Is("sale_ended")

	shop.Pay(id, "a").Is("200").Has(`{"payment": {"status": "applied"}}`)
	shop.Act(id, "cancel", `{"even_if_confirmed": true}`).Is("200")
	shop.Act(id, "refunds", `{"reference": "a"}`).Is("200")
	const refunded = `{"status": "cancelled", "payments": [{"status": "refunded"}]}`
	ann.Get("/v1/orders/" + string(id)).Is("200").Has(refunded)
	ann.Get(salePage + "/orders").Is("200").Has(`{"orders": [` + refunded + `]}`)
	keys := shop.Keys("doorbuster:{", ":kicks}:*")
	rig.Equal(t, "keys", len(keys), 1)
	size := rig.Must(shop.Redis.MemoryUsage(t.Context(), keys[0]).Result())(t)
	rig.Equal(t, "under 1 KB", size < 1000, true)

	shop.WipeRedis()
	shop.Poll(id).Is("200").Has(`{"status": "cancelled"}`)
	shop.Order("bob").Is("sale_ended")
}

func TestASaleThatIsEndedBeforeItsStartShowsNothingAsOnSale(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(5, func(s *wire.NewSale) { s.StartsAt = wire.Time(time.Now().Add(30 * time.Minute)) })
	shop.End()
	reply := shop.Anyone.Get("/v1/sales/kicks").Is("200")
	rig.Equal(t, "in_stock shows", strings.Contains(reply.Body, "in_stock"), false)
	page := rig.Decode[wire.Page](reply)
	rig.Equal(t, "it ends before it starts", rig.Time(t, page.EndsAt).Before(rig.Time(t, page.StartsAt)), false)
}
