package admin_test

import (
	"crypto/rand"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/internal/logs"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

// orderWithAddress places an order whose metadata contains the text "BUYER Street".
func orderWithAddress(shop *rig.Shop, buyer string) wire.Order {
	body := fmt.Sprintf(`{"buyer": %q, "sku": "shoe", "metadata": {"address": "%s Street"}}`, buyer, buyer)
	return shop.Recorded(shop.Backend.Order(rig.Slug, rand.Text(), body))
}

// checkStored checks whether each of the texts occurs anywhere in MySQL or Redis.
func checkStored(t *testing.T, shop *rig.Shop, want bool, texts ...string) {
	t.Helper()
	stored := shop.DumpDatabase() + shop.DumpRedis()
	for _, text := range texts {
		rig.Equal(t, text+" is stored", strings.Contains(stored, text), want)
	}
}

func TestABuyerCanBeErasedInClosedSalesWhileAnotherSaleIsLive(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(5)
	shop.Open(5, rig.Named("long"))
	shop.Recorded(shop.OrderFrom("long", "annabel"))
	orderWithAddress(shop, "annabel")
	cancelled := orderWithAddress(shop, "annabel")
	const note = `{"even_if_confirmed": true, "restock": false, "note": "Ms Lee called from 555-0100"}`
	shop.Admin.Do("POST /v1/orders/"+string(cancelled.ID)+"/cancel", note).Is("200")
	shop.EndAndClose()

	const erase = "DELETE /v1/buyers/annabel"
	shop.Admin.Do(erase, "").Is("buyer_in_use")
	shop.Admin.Do(erase+"?dry_run=true", "").Is("buyer_in_use")
	const counts = `"orders": 2, "confirmed_with_metadata": 1, "live_sales": ["long"]}`
	shop.Admin.Do(erase+"?closed_only=true&dry_run=true", "").Has(`{"dry_run": true, ` + counts)
	checkStored(t, shop, true, "annabel Street", "555-0100")

	shop.Admin.Do(erase+"?closed_only=true", "").Has(`{"dry_run": false, ` + counts)
	shop.Admin.Do(erase+"?closed_only=true", "").Has(`{"orders": 0}`)
	checkStored(t, shop, false, "annabel Street", "555-0100")
	shop.Buyer("annabel").Get("/v1/sales/long/orders").Has(`{"orders": [{"buyer": "annabel"}]}`)
	log := rig.Decode[wire.Log](shop.Admin.Get("/v1/sales/kicks/log")).Log
	rig.HasJSON(t, rig.JSON(log[:2]), `[{"type": "buyers.erased", "detail": "in 2 orders"}, {"type": "sale.closed"}]`)
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestAllBuyersOfAClosedSaleCanBeErased(t *testing.T) {
	t.Parallel()
	var processLog strings.Builder
	shop := rig.NewShop(t, func(c *app.Config) { c.Log = logs.New(&processLog, slog.LevelInfo, false) })
	shop.Open(2000, rig.Window(600))
	shop.Pay(orderWithAddress(shop, "winner").ID, "ch").Is("200")
	shop.Act(orderWithAddress(shop, "winner").ID, "cancel", "").Is("200")
	owed := orderWithAddress(shop, "creditor")
	shop.Pay(owed.ID, "ch").Is("200")
	shop.Act(owed.ID, "cancel", `{"even_if_confirmed": true}`).Is("200")
	var loser wire.Order
	for range 12 {
		loser = rig.AtOnce(50, func(i int) wire.Order { return orderWithAddress(shop, fmt.Sprint("loser-", i)) })[0]
	}
	shop.RefuseBuyer("loser-failed") // failed orders are in a table of their own
	rig.Equal(t, "status", orderWithAddress(shop, "loser-failed").Status, sale.Failed)
	losers := wire.Cancellations{Note: "they did not pay, says Ms Lee"}
	for i := range 50 {
		losers.Buyers = append(losers.Buyers, fmt.Sprint("loser-", i))
	}
	shop.Admin.Do("POST /v1/sales/kicks/cancellations", rig.JSON(losers)).Has(`{"cancelled": 600}`)
	shop.Admin.Do("PUT /v1/sales/kicks/blocked/reseller", "").Is("204")

	const erase = "POST /v1/sales/kicks/erasure"
	shop.Admin.Do(erase, `{}`).Is("wrong_status").Says("not closed")
	shop.EndAndClose()
	totals := shop.Sale().Totals
	shop.Poll(loser.ID).Is("200") // puts the order into the cache
	shop.Buyer(loser.Buyer).Get("/v1/sales/kicks/orders").Is("200")
	shop.Admin.Do(erase+"?dry_run=true", `{}`).Has(`{"orders": 604, "confirmed_with_metadata": 1}`)

	shop.Admin.Do(erase, `{"keep_confirmed": true}`).
		Has(`{"orders": 601, "kept_orders": 3, "confirmed_with_metadata": 0}`)
	checkStored(t, shop, false, "loser-", "Ms Lee", "reseller")
	checkStored(t, shop, true, "winner Street", "creditor Street")
	rig.Equal(t, "the buyer", shop.Poll(loser.ID).Order().Buyer, sale.Pseudonym(rig.Slug, loser.Buyer))
	rig.Equal(t, "audit", shop.Audit(), "")

	shop.Admin.Do(erase, `{}`).Has(`{"orders": 3}`)
	checkStored(t, shop, false, "winner", "creditor")
	rig.Equal(t, "totals", shop.Sale().Totals, totals)
	rig.Equal(t, "events", len(shop.Events()), 1209)
	rig.Equal(t, "audit", shop.Audit(), "")
	shop.Stop()
	rig.Contains(t, processLog.String(), string(loser.ID), string(owed.ID))
	rig.Equal(t, "the process's log names a buyer", strings.Contains(processLog.String(), "loser-"), false)
}

func TestTheConsoleWarnsBeforeAPaidOrderLosesItsAddress(t *testing.T) {
	atEachWidth(t, func(t *testing.T, shop *rig.Shop, d consoleDriver) {
		shop.Open(9)
		o := orderWithAddress(shop, "annabel")
		shop.EndAndClose()
		d.open("#/orders/"+string(o.ID), "Erase buyer")
		d.press("[name=erase]")
		d.confirm("lose their metadata, such as a delivery address: 1.")
		d.awaitDone("erased-")
		checkStored(t, shop, false, "annabel")
	})
}
