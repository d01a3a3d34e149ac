package admin_test

import (
	"fmt"
	"strings"
	"testing"

	"doorbuster/sale"
	"doorbuster/test/rig"
)

// loseNextResponse makes the browser lose the response to the next request whose body matches the regular expression.
func (d consoleDriver) loseNextResponse(pattern string) {
	d.t.Helper()
	d.Eval(`((online) => window.fetch = async (url, request) => {
		const response = await online(url, request);
		if (!/` + pattern + `/.test(request.body)) return response;
		window.fetch = online;
		throw new TypeError("lost");
	})(window.fetch)`)
}

func TestStaffListBlockAndCancelOrders(t *testing.T) {
	shop, d := newConsole(t)
	shop.Open(52, rig.WaitingList, rig.Window(600))
	for i := range 52 {
		shop.Buy(fmt.Sprint("bot-", i))
	}
	shop.Join("Smith, Ann", "1 shoe")
	d.open("#/sales/kicks", "Unpaid orders")
	d.press(`.figures a[href$="/unpaid"]`)
	d.Await("main", "bot-49")
	d.checkLayout("orders")
	d.press("[name=next]")
	d.Await("main", "bot-51")
	rig.Equal(t, "rows on page 2", d.Eval(`document.querySelectorAll("tbody tr").length`), "2")
	d.press("[name=block]")
	d.confirm("Block bot-51?")
	d.Await("#outcome", "Blocked")
	d.awaitDialogs(0)

	d.open("#/sales/kicks", "Block buyers")
	rig.Equal(t, "the banner on the next page", d.Text("#outcome span"), "")
	d.press("[name=block]")
	d.fill("dialog", "buyers", "bot-3, bot-4;bto-5\nSmith, Ann")
	d.press("dialog [name=yes]")
	d.confirm(`no order in this sale, so check their spelling: "bto-5".`)
	d.awaitDialogs(0)
	shop.Admin.Get(kicks + "/blocked").Has(`{"buyers": ["Smith, Ann", "bot-3", "bot-4", "bot-51", "bto-5"]}`)

	shop.Admin.Do("PUT /v1/blocked/bot-7", "").Is("204")
	d.open("#/sales/kicks/orders/unpaid", "bot-7 blocked in all sales")
	d.Await("main", "bot-3 blocked")

	d.open("#/sales/kicks/orders/waiting/shoe", "Smith, Ann")
	d.press("[name=cancel]")
	d.confirm("This cancels the waiting order of Smith, Ann")
	d.awaitDone("No order matches")
}

func TestStaffRetryABulkCancellationWhoseResponseWasLost(t *testing.T) {
	shop, d := newConsole(t)
	shop.Open(9, rig.Window(600))
	shop.Buy("bot-1")
	shop.Buy("bot-2")
	d.open("#/sales/kicks", "Cancel orders")
	d.press("[name=cancelMany]")
	d.fill("dialog", "buyers", "bot-1, bot-2")
	d.loseNextResponse("restock")
	d.press("dialog [name=yes]")
	d.Await("dialog", "The server is not responding")
	rig.Equal(t, "a preview may have changed something", strings.Contains(d.Text("dialog"), "may or may not"), false)

	d.press("dialog [name=yes]")
	d.loseNextResponse("^(?!.*dry_run).*ids")
	d.confirm("Cancel 2 orders?")
	d.confirm("may or may not")
	d.Await("#outcome", "Cancelled: 2 orders.")
	rig.Equal(t, "cancelled", shop.Sale().Totals.Cancelled, 2)
}

func TestStaffSwapPaidItemsSettleTheBalanceAndKeepAFee(t *testing.T) {
	shop, d := newConsole(t)
	shop.Open(9, rig.Hall(9), rig.Window(600))
	o := shop.BuyBasket("ann", "1 child")
	d.open("#/orders/"+string(o.ID), "Cancel order")
	d.press("[name=cancel]")
	d.Await("dialog", "No refund will be needed")
	shop.Pay(o.ID, "ch").Is("200")
	d.confirm("20.00 EUR will need to be refunded")
	d.Await("dialog", "The order has just changed, so nothing was done")
	d.press("dialog [name=no]")
	d.awaitDone("applied")

	d.press("[name=change]")
	d.fill("dialog", "line0", "0", "added", "Adult")
	d.confirm("20.00 EUR each")
	d.Await("dialog [role=alert]", `no item with the SKU "Adult"`)
	d.fill("dialog", "added", "adult")
	d.checkLayout("change")
	d.confirm("for 60.00 EUR, which is 40.00 EUR more")
	d.awaitDone("the buyer must still pay this")
	rig.Contains(t, d.Text("main"), "First ordered")
	d.checkLayout("balance")
	d.press("[name=pay]")
	d.fill("dialog", "reference", "top-up", "amount_minor", "4000")
	d.press("dialog [name=yes]")
	d.awaitDialogs(2)
	d.Await("dialog:last-of-type", "3,960.00 EUR more than the buyer owes")
	d.press("dialog [name=no]")
	d.awaitDialogs(1)
	d.fill("dialog", "amount_minor", "40")
	d.confirm("ann owes 40.00 EUR")
	d.awaitDone("top-up")
	shop.Poll(o.ID).Has(`{"balance_minor": 0}`)

	d.press("[name=refunded]")
	d.fill("dialog", "amount_minor", "5", "refund_reference", "re_1")
	d.confirm("You can refund up to 40.00 EUR")
	d.awaitDone("payment refunded")
	d.press("[name=cancel]")
	d.fill("dialog", "keep_minor", "10")
	d.confirm("45.00 EUR will need to be refunded")
	d.awaitDone("Fee kept\n10.00 EUR")
	shop.Admin.Get(kicks).Has(`{"totals": {"takings_minor": 1000, "refund_due_minor": 4500}}`)
}

func TestStaffSetAStockMoveAWaitingOrderAndEraseASale(t *testing.T) {
	shop, d := newConsole(t)
	shop.Open(2, rig.Hall(9), rig.WaitingList)
	shop.BuyBasket("ann", "2 child")
	waiting := shop.Join("bob", "1 child")
	d.open("#/sales/kicks", "Set stock")
	d.press("[name=restock][value=adult]")
	d.fill("dialog", "delta", "-5")
	d.confirm("Orders hold 0 units")
	d.awaitFieldError("dialog", "delta", "at most 2 units, because the stock is 2.")
	d.press("dialog [name=no]")
	d.awaitDialogs(0)
	d.press("[name=setStock][value=child]")
	d.fill("dialog", "stock", "1")
	shop.Admin.Do("PUT "+kicks+"/items/child/stock", `{"stock": 0}`).Is("200")
	d.confirm("you are 1 unit short")
	d.confirm("Someone has just changed the stock to 0")
	d.awaitDone("1 short")

	d.open("#/orders/"+string(waiting.ID), "Change items")
	d.press("[name=change]")
	d.fill("dialog", "line0", "0", "added", "adult")
	shop.Admin.Do("PATCH "+kicks+"/items/adult", `{"paused": true}`).Is("200")
	d.confirm("1 × adult")
	d.Await("dialog [role=alert]", "adult: this item is paused.")
	shop.Admin.Do("PATCH "+kicks+"/items/adult", `{"paused": false}`).Is("200")
	d.confirm("keeps its position on the waiting list")
	shop.Await(waiting.ID, sale.Confirmed)

	shop.EndAndClose()
	d.awaitDone("Erase buyer")
	d.press("[name=cancel]")
	d.confirm("Buyers cannot order them, because the sale has ended")
	d.awaitDone("order cancelled")
	d.open("#/sales/kicks", "Erase buyers")
	d.press("[name=erase]")
	d.confirm("preview first")
	d.confirm("Orders to erase: 1.")
	d.Await("#outcome", "Erased: 1 order.")
	rig.Equal(t, "the buyer of the confirmed order", listedBuyers(t, shop.Admin, "status=confirmed"), "ann")
}

func TestTheConsolesListOfRefundsStaysCurrentWhileItsTotalDoesNotChange(t *testing.T) {
	shop, d := newConsole(t)
	shop.Open(9, rig.Window(600))
	ann, bob := shop.Buy("ann").ID, shop.Buy("bob").ID
	shop.Pay(ann, "ann-1").Is("200")
	shop.Pay(ann, "ann-2").Is("200")
	shop.Pay(bob, "bob-1").Is("200")
	d.open("#/sales/kicks/refunds", "ann-2")
	d.press("[name=refunded]")
	d.Eval(`Object.defineProperty(document, "hidden", {value: true, configurable: true})`) // stops the refreshes
	shop.Admin.Do("POST /v1/orders/"+string(ann)+"/refunds", `{"reference": "ann-2"}`).Is("200")
	shop.Pay(bob, "bob-2").Is("200")
	d.Eval(`delete document.hidden`)
	d.Await("main", "bob-2")
	rig.Equal(t, "the paid refund is listed", strings.Contains(d.Text("main"), "ann-2"), false)
	d.press("dialog [name=yes]")
	d.Await("dialog [role=alert]", "already recorded by operator")
}
