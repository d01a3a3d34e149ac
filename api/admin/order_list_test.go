package admin_test

import (
	"strings"
	"testing"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/test/rig"
)

// listedBuyers reads all pages of a list of orders, and returns the buyers in the list's sequence.
func listedBuyers(t *testing.T, caller rig.Caller, query string) string {
	t.Helper()
	var buyers []string
	for after := ""; ; {
		page := rig.Decode[wire.Orders](caller.Get(kicks + "/orders?limit=2&" + query + "&after=" + after).Is("200"))
		rig.Equal(t, "the page keeps to its limit", len(page.Orders) <= 2, true)
		for _, o := range page.Orders {
			buyers = append(buyers, o.Buyer)
		}
		if after = page.Next; after == "" {
			return strings.Join(buyers, " ")
		}
	}
}

func TestTheOrderListIsPagedAndFiltered(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(20, rig.Hall(9), rig.WaitingList)
	for _, buyer := range []string{"a", "b", "c"} { // these orders have no payment deadline
		shop.BuyBasket(buyer, "1 adult")
	}
	shop.Change(`{"payment_window_seconds": 600}`).Is("200")
	shop.Pay(shop.BuyBasket("d", "1 adult, 1 child").ID, "ch").Is("200")
	shop.BuyBasket("e", "1 child")
	shop.Act(shop.BuyBasket("a", "1 child").ID, "cancel", "").Is("200")
	shop.RefuseBuyer("f")
	shop.BuyBasket("f", "1 child")
	shop.BuyBasket("g", "3 adult")
	for _, buyer := range []string{"h", "i", "j"} {
		shop.Join(buyer, "1 child")
	}

	rig.Equal(t, "all orders", listedBuyers(t, shop.Admin, ""), "a b c d e a f g h i j")
	rig.Equal(t, "by SKU", listedBuyers(t, shop.Admin, "sku=child"), "d e a f h i j")
	for query, want := range map[string]string{
		"status=confirmed":           "a b c d",
		"status=confirmed&sku=child": "d",
		"status=unpaid":              "e g",
		"status=waiting":             "h i j",
		"status=failed":              "f",
		"status=expired":             "",
		"buyer=a":                    "a a",
		"buyer=a&status=cancelled":   "a",
	} {
		rig.Equal(t, query, listedBuyers(t, shop.Admin, query), want)
		rig.Equal(t, query+" at the door", listedBuyers(t, shop.Backend, query), want)
	}
}

func TestOnlyTheAdminAPISaysWhichBuyersOnAPageAreBlocked(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(9)
	for _, buyer := range strings.Fields("a b c d") {
		shop.Buy(buyer)
	}
	for _, list := range []string{kicks + "/blocked/a", "/v1/blocked/b", kicks + "/blocked/d", "/v1/blocked/d"} {
		shop.Admin.Do("PUT "+list, "").Is("204")
	}

	const firstThree = kicks + "/orders?status=confirmed&limit=3"
	shop.Admin.Get(firstThree).Has(`{"buyers_blocked": ["a"], "buyers_blocked_everywhere": ["b"]}`)
	atTheDoor := shop.Backend.Get(firstThree).Is("200").Body
	rig.Equal(t, "the door names blocked buyers", strings.Contains(atTheDoor, "buyers_blocked"), false)
}

func TestOrdersWithTheSameDeadlineAreEachListedOnce(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(20, rig.Window(600))
	extension := `{"pay_by": "` + wire.Time(time.Now().Add(time.Hour)) + `"}`
	for _, buyer := range strings.Fields("a b c d e") {
		shop.Act(shop.Buy(buyer).ID, "extend", extension).Is("200")
	}
	shop.Buy("soonest")
	rig.Equal(t, "buyers", listedBuyers(t, shop.Admin, "status=unpaid"), "soonest a b c d e")
}

func TestTheOrderListRefusesBadParametersAndBuyers(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(5)
	shop.Buy("ann")
	shop.Buy("bob")
	next := rig.Decode[wire.Orders](shop.Admin.Get(kicks + "/orders?limit=1")).Next
	for query, field := range map[string]string{
		"status=paid": "status", "limit=0": "limit", "limit=1001": "limit", "after=x": "after",
		"status=confirmed&after=" + next: "after",
	} {
		shop.Admin.Get(kicks + "/orders?" + query).Is("invalid_request").Says(field + " must be")
	}
	shop.Admin.Get("/v1/sales/other/orders").Is("sale_not_found")
	shop.Backend.Get(kicks+"/orders?limit=5").Is("invalid_request").Says("buyer", "status")
	shop.Buyer("ann").Get(kicks + "/orders?status=confirmed").Is("forbidden")
	shop.Buyer("ann").Get(kicks + "/orders?buyer=bob&limit=1").Is("forbidden")
}
