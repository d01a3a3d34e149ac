package api_test

import (
	"fmt"
	"testing"

	"doorbuster/internal/wire"
	"doorbuster/test/rig"
)

const feed = "/v1/sales/kicks/events"

// orderAsCrowd places n concurrent orders, each for a different buyer. It waits until all the orders are recorded.
func orderAsCrowd(shop *rig.Shop, n int) {
	rig.AtOnce(n, func(i int) rig.Reply { return shop.Order(fmt.Sprint("buyer-", i)) })
	shop.AwaitEmptyBacklog()
}

func TestEventsAreTheSameForAnyPageSize(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1000)
	readPage := func(query string) wire.Events {
		return rig.Decode[wire.Events](shop.Backend.Get(feed + query))
	}
	empty := shop.Backend.Get(feed).Is("200").Has(`{"events": []}`)
	start := rig.Decode[wire.Events](empty).Next
	orderAsCrowd(shop, 130)
	whole := shop.Events()
	rig.Equal(t, "events", len(whole), 130)
	rig.Equal(t, "the default page", len(readPage("").Events), 100)

	var paged []wire.Event
	after := start
	for range 20 {
		page := readPage("?limit=7&after=" + after)
		paged = append(paged, page.Events...)
		after = page.Next
	}
	rig.Equal(t, "the pages", rig.JSON(paged), rig.JSON(whole))
	shop.Buy("ann")
	rig.Equal(t, "what is new", rig.Types(readPage("?after="+after).Events), "order.confirmed")

	shop.Open(1, func(s *wire.NewSale) { s.Slug = "other" })
	shop.Backend.Get("/v1/sales/other/events?after=" + after).Is("invalid_request").Says("after")
	shop.Backend.Get(feed + "?after=nonsense").Is("invalid_request").Says("after")
	shop.Backend.Get(feed + "?limit=1001").Is("invalid_request").Says("limit")
	shop.Backend.Get(feed + "?limit=0").Is("invalid_request").Says("limit")
	shop.Backend.Get("/v1/sales/nothing/events").Is("sale_not_found")
	shop.Buyer("ann").Get(feed).Is("forbidden")
}
