package admin_test

import (
	"fmt"
	"testing"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

const shoe = "/v1/sales/kicks/items/shoe"

func TestARestockSentTwiceWhileOrdersFlowCountsOnce(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(100)
	replies := rig.AtOnce(62, func(i int) rig.Reply {
		if i == 15 || i == 46 { // requests 15 and 46 are the same stock change; the other 60 place orders
			const box = `{"delta": 50, "note": "found a box"}`
			return shop.Admin.Do("POST "+shoe+"/stock", box, "Idempotency-Key: box")
		}
		return shop.Order(fmt.Sprint("buyer-", i))
	})
	rig.Equal(t, "answers", fmt.Sprint(rig.Tally(replies)), "map[200:2 202:60]")
	shop.Admin.Do("POST "+shoe+"/stock", `{"delta": 51}`, "Idempotency-Key: box").Is("idempotency_key_reused")
	want := wire.Item{SKU: "shoe", Name: "shoe", Price: 10000, Stock: 150, Available: 90, Confirmed: 60}
	rig.Same(t, "item", shop.AwaitEmptyBacklog().Items[0], want)

	shop.Restock(-91).Is("stock_in_use").Says("-90")
	shop.Restock(0).Is("invalid_request").Says("delta")
	shop.Restock(sale.MaxStock).Is("invalid_request").Says("delta")
	shop.Admin.Do("POST "+shoe+"/stock", `{"delta": 1}`).Is("invalid_request").Says("Idempotency-Key")
	shop.Admin.Do("POST "+shoe+"s/stock", `{"delta": 1}`, "Idempotency-Key: k").Is("item_not_found")
	shop.Restock(-90).Is("200").Has(`{"stock": 60, "available": 0}`)
}

func TestUnitsThatQueuedOrdersHoldCannotBeRemoved(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(6)
	for i := range 5 {
		shop.Order(fmt.Sprint("buyer-", i)).Is("202")
	}
	shop.Restock(-3).Is("stock_in_use").Says("orders hold 5")
	shop.Restock(-1).Is("200").Has(`{"stock": 5, "available": 0}`)
	totals := shop.Start().AwaitEmptyBacklog().Totals
	rig.Equal(t, "totals", totals, wire.Totals{Confirmed: 5, ConfirmedMinor: sale.SumOf(50000)})
	shop.Order("ann").Is("sold_out")
}

func TestAQueuedOrderKeepsThePriceAndWindowOfItsReservation(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(5)
	expecting := func(key string) rig.Reply {
		return shop.OrderWith(key, wire.NewOrder{Buyer: new("ann"), SKU: "shoe", ExpectedPrice: new(int64(10000))})
	}
	id := expecting("first").Is("202").Order().ID
	shop.Admin.Do("PATCH "+shoe, `{"price_minor": 20000}`).Is("200").Has(`{"price_minor": 20000}`)
	expecting("second").Is("price_changed").Says("20000")
	expecting("first").Is("200")
	shop.End()
	rig.Equal(t, "price", shop.Start().Await(id, sale.Confirmed).Total, 10000)
}

func TestPausingAndLimitsTakeEffectAtOnce(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(9)
	shop.Buy("ann")
	for _, target := range []string{"/v1/sales/kicks", shoe} {
		shop.Admin.Do("PATCH "+target, `{"paused": true}`).Is("200").Has(`{"paused": true}`)
		shop.Order("bob").Is("sale_paused")
		shop.Admin.Do("PATCH "+target, `{"paused": false, "limit_per_buyer": 1}`).Is("200")
		shop.Order("ann").Is("limit_reached")
		shop.Admin.Do("PATCH "+target, `{"limit_per_buyer": 0}`).Is("200")
	}
	shop.Order("ann").Is("202")
}

func TestItemsAreAddedOnceUnderAnySKU(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1)
	const (
		add    = "POST /v1/sales/kicks/items"
		item   = `{"sku": "a/b 名", "price_minor": 5, "stock": 2}`
		rename = "PATCH /v1/sales/kicks/items/a%2Fb%20%E5%90%8D"
	)
	shop.Admin.Do(add, item).Is("201").Has(`{"available": 2}`)
	shop.Admin.Do(add, item).Is("item_exists")
	shop.Admin.Do(rename, `{"name": "Lace"}`).Is("200").Has(`{"sku": "a/b 名", "name": "Lace"}`)
	shop.Anyone.Get("/v1/sales/kicks").Is("200").Has(`{"items": [{"name": "shoe"}, {"name": "Lace"}]}`)
	shop.OrderWith("k", wire.NewOrder{Buyer: new("ann"), SKU: "a/b 名"}).Is("202")
}

func TestAnInvalidChangeNamesTheFieldAndChangesNothing(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	before := shop.Open(1)
	for body, named := range map[string]string{
		`{"slug": "other"}`:                     "slug",
		`{"currency": "USD"}`:                   "currency",
		`{"title": "x", "limit_per_buyer": -1}`: "limit_per_buyer",
		`{"ends_at": "2099-01-01"}`:             "ends_at",
		`{"starts_at": "2099-01-01T00:00:00Z"}`: "ends_at",

		`{"starts_at": "2098-01-01T00:00:00Z", "ends_at": "2097-01-01T00:00:00Z"}`: "ends_at",
	} {
		shop.Change(body).Is("invalid_request").Says(named)
	}
	shop.Admin.Do("PATCH "+shoe, `{"stock": 5}`).Is("invalid_request").Says("stock")
	shop.Admin.Do("PATCH "+shoe, `{"price_minor": -5}`).Is("invalid_request").Says("price_minor")
	shop.Admin.Do("PATCH /v1/sales/nothing", `{"paused": true}`).Is("sale_not_found")
	rig.Equal(t, "the sale", rig.JSON(shop.Sale()), rig.JSON(before))
}

func TestOfManyEditsThatExpectTheSameValueOnlyOneIsSaved(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	created := shop.Open(5)
	for route, body := range map[string]string{
		kicks:                 `{"max_lines": 1%d, "expect": {"max_lines": 1, "draw_at": null, "ends_at": %q}}`,
		kicks + "/items/shoe": `{"price_minor": %d, "name": %q, "expect": {"price_minor": 10000, "pools": []}}`,
	} {
		replies := rig.AtOnce(8, func(i int) rig.Reply {
			return shop.Admin.Do("PATCH "+route, fmt.Sprintf(body, i+1, created.EndsAt))
		})
		rig.Same(t, route, rig.Tally(replies), map[string]int{"200": 1, "changed_since": 7})
	}

	shop.Change(`{"title": "New", "expect": {"paused": true}}`).Is("changed_since").Says("paused: false → true")
	shop.Change(`{"expect": {"ends_at": "soon"}}`).Is("invalid_request").Says("expect.ends_at")
	shop.Change(`{"expect": {"colour": "red"}}`).Is("invalid_request").Says("colour")
	rig.Equal(t, "title", shop.Sale().Title, created.Title)
}

func TestTheStartCannotMoveBeforeTheEarlyAccess(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(5, func(s *wire.NewSale) {
		s.EarlyStartsAt, s.StartsAt, s.EndsAt = "2031-01-02T00:00:00Z", "2031-01-03T00:00:00Z", "2031-01-04T00:00:00Z"
	})
	shop.Change(`{"starts_at": "2031-01-01T00:00:00Z"}`).Is("invalid_request").Says("early_starts_at")
	shop.Change(`{"starts_at": "2031-01-01T00:00:00Z", "early_starts_at": null}`).Is("200")
}
