package admin_test

import (
	"fmt"
	"strings"
	"testing"

	"doorbuster/test/rig"
)

func TestStaffSearchAndPageThroughManySales(t *testing.T) {
	shop, d := newConsole(t)
	shop.Open(1, rig.Named("last-year"))
	shop.CloseSale("last-year")
	for i := range 51 {
		shop.Open(1, rig.Named(fmt.Sprintf("deal-%02d", i)))
	}
	d.open("#/", "deal-50")
	d.CheckLayouts("sale-list")
	d.press("[name=older]")
	d.Await("main table", "deal-00")
	rig.Equal(t, "the closed sale is shown", strings.Contains(d.Text("main"), "last-year"), false)
	d.fill("main", "sale", "YEAR")
	d.Await("main table", "last-year")
	d.press("main td:first-child a")
	d.Await("h1", "closed")
	d.Eval("history.back()")
	d.Await("main table", "last-year")
}

func TestStaffEditLimitsAndDescriptionsAndBlockABuyerEverywhere(t *testing.T) {
	shop, d := newConsole(t)
	shop.Open(5, rig.Described)
	d.open("#/sales/kicks", "<b>Second</b> line")
	d.press("[name=edit]")
	d.press("dialog [name=add-limit]")
	d.fill("dialog", "by", "phone", "series", "january", "metadata", "seller = other")
	d.CheckLayouts("limits")
	d.press("dialog [name=yes]")
	d.awaitDone("1 unit per phone in the series january")
	shop.Admin.Get("/v1/sales/kicks").Has(`{"metadata": {"seller": "other"}, "listed": true}`)

	d.open("#/orders/"+string(shop.Buy("bot").ID), "Block in all sales")
	d.press("[name=blockEverywhere]")
	d.confirm("any present or future sale")
	d.awaitDone("blocked in all sales")
	d.open("#/blocked", "bot")
	d.press("[name=unblock]")
	d.Await("main", "No buyers are blocked")

	d.open("#/sales/kicks/copy", "Create the sale")
	d.fill("main", "slug", "copy", "title", "Copy")
	d.press("[name=create]")
	d.Await("h1", "scheduled")
	shop.Admin.Get("/v1/sales/copy").Has(`{"limits": [{"by": "phone", "series": "january"}], "listed": true,
		"items": [{"regular_price_minor": 15000, "metadata": {"shelf": "7"},
		"image_url": "https://shop.example/item.jpg"}]}`)
}
