package api_test

import (
	"fmt"
	"testing"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

func TestTheWinnersOfADrawPayACorrectedPrice(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1, rig.DrawIn(time.Minute), rig.Window(600), func(s *wire.NewSale) { s.Items[0].Price = 129000 })
	entry := wire.NewOrder{Buyer: new("ann"), SKU: "shoe", ExpectedPrice: new(int64(129000))}
	o := shop.Recorded(shop.OrderWith("k", entry))
	shop.Admin.Do("PATCH /v1/sales/kicks/items/shoe", `{"price_minor": 12900}`).Is("200")
	shop.Change(rig.DrawNow).Is("200")
	rig.Equal(t, "total", shop.Await(o.ID, sale.Unpaid).Total, 12900)
	shop.OrderWith("k", entry).Is("200").Has(`{"price_minor": 12900, "balance_minor": 0}`)
	shop.Pay(o.ID, "ch").Has(`{"payment": {"amount_minor": 12900, "status": "applied"}}`)
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestAheadCountsEveryOrderThatCompetesForTheSameStock(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1, rig.Hall(1), rig.WaitingList)
	shop.BuyBasket("first", "1 adult, 1 programme")
	for i := range 30 {
		shop.Join(fmt.Sprint("adult ", i), "1 adult")
	}
	joins := func(lines, want string) { shop.Poll(shop.Join("ann", lines).ID).Has(want) }
	joins("1 child", `{"ahead": 30, "exceeds_stock": null}`)
	joins("1 programme", `{"ahead": 0}`)
	joins("1 child, 1 programme", `{"ahead": 32}`)
	joins("1 adult, 1 programme", `{"ahead": 33}`)
	joins("3 programme", `{"ahead": 3, "exceeds_stock": true}`)
	joins("1 adult, 1 child", `{"ahead": 33, "exceeds_stock": true}`)
}

func TestAWaitingOrderKeepsItsPlaceWhenItMovesToAnotherItem(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(0, rig.Hall(9), rig.WaitingList, rig.Limit(2))
	ann := shop.Join("ann", "1 adult")
	bob := shop.Join("bob", "1 programme")
	shop.ChangeLines(ann, "3 programme").Is("limit_reached")
	shop.ChangeLines(ann, "1 programme").Has(`{"status": "waiting", "total_minor": 500}`)
	shop.Poll(ann.ID).Has(`{"ahead": 0}`)
	shop.Poll(bob.ID).Has(`{"ahead": 1}`)
	shop.Anyone.Get("/v1/sales/kicks").Has(`{"items": [{"waiting": 0}, {"waiting": 0}, {"waiting": 2}]}`)

	shop.Admin.Do("PUT /v1/sales/kicks/items/adult/stock", `{"stock": 1}`).Is("200")
	shop.Admin.Do("PUT /v1/sales/kicks/items/programme/stock", `{"stock": 1}`).Is("200")
	shop.Await(ann.ID, sale.Confirmed)
	shop.StillWaits(bob.ID)
	shop.ChangeLines(bob, "1 adult").Is("200")
	shop.Await(bob.ID, sale.Confirmed)
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestMovingAWaitingOrderDoesNotTakeTheUnitOfAQueuedOrder(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1, rig.Hall(0), rig.WaitingList)
	ann := shop.Join("ann", "1 adult")
	resume := shop.PauseQueue()
	bob := shop.OrderBasket("bob", "1 programme").Is("202").Order()
	shop.ChangeLines(ann, "1 programme").Is("200")
	resume()
	shop.Await(bob.ID, sale.Confirmed)
	shop.StillWaits(ann.ID)
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestABuyerMayHaveAHundredWaitingOrders(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1, rig.Hall(0), rig.WaitingList)
	first := shop.Join("ann", "1 adult")
	replies := rig.AtOnce(105, func(int) rig.Reply { return shop.OrderBasket("ann", "1 adult") })
	rig.Same(t, "outcomes", rig.Tally(replies), map[string]int{"202": 99, "limit_reached": 6})
	shop.OrderBasket("ann", "1 programme").Is("202")
	shop.OrderBasket("bob", "1 adult").Is("202")

	shop.Admin.Do("PUT /v1/sales/kicks/pools/hall/stock", `{"stock": 1}`).Is("200")
	shop.Await(first.ID, sale.Confirmed)
	shop.Join("ann", "1 adult")
	shop.OrderBasket("ann", "1 adult").Is("limit_reached").Says("100")
	rig.Equal(t, "audit", shop.Audit(), "")
}
