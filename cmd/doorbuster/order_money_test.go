package main

import (
	"testing"

	"doorbuster/test/rig"
)

func TestSupportExchangesRefundsAndKeepsAFeeFromTheCommandLine(t *testing.T) {
	term := newTerminal(t)
	term.Open(9, rig.Hall(9), rig.Window(600))
	o := term.BuyBasket("ann", "1 adult")
	term.Pay(o.ID, "ch").Is("200")
	id := string(o.ID)

	term.run("order change "+id+" child", 2, "SKU=QUANTITY")
	term.run("order change "+id+" child=1", 0, "1 × child", "the buyer is owed 40.00 EUR")
	term.run("order refund "+id+" ch --amount 40", 2, "--refund-reference")
	term.run("order refund "+id+" ch --amount 40 --refund-reference re", 0, "40.00 EUR of it refunded")
	term.run("order cancel "+id+" "+id+" --keep 5", 2, "exactly one order ID")
	term.run("order cancel "+id+" --even-if-confirmed --keep 5.00", 0,
		"cancelled", "15.00 EUR of it still to refund", "the shop keeps 5.00 EUR")
	term.run("order show "+id, 0, "by operator", "the shop keeps 5.00 EUR")
	term.run("order refund "+id+" ch", 0, "55.00 EUR of it refunded")
	term.Admin.Get("/v1/sales/kicks").Has(`{"totals": {"takings_minor": 500, "refund_due_minor": 0}}`)
}

func TestEditingAPriceSaysHowManyUnpaidOrdersKeepTheOldPrice(t *testing.T) {
	term := newTerminal(t)
	term.Open(9, rig.Hall(9), rig.Window(600))
	term.BuyBasket("ann", "2 adult")
	term.BuyBasket("bob", "1 adult, 1 child")
	term.BuyBasket("cat", "1 programme, 1 child")
	term.Pay(term.BuyBasket("dan", "1 adult").ID, "ch").Is("200")
	term.run("sale edit kicks --sku adult --price 6.00", 0, "Unpaid orders that keep the old price: 2.")
	term.BuyBasket("eve", "1 adult")
	term.run("sale edit kicks --sku adult --price 60.00", 0, "Unpaid orders that keep the old price: 1.")
}

func TestErasingAsksBeforeAPaidOrderLosesItsAddress(t *testing.T) {
	term := newTerminal(t)
	term.Open(9)
	for _, buyer := range []string{"ann", "bob"} {
		body := `{"buyer": "` + buyer + `", "sku": "shoe", "metadata": {"street": "1 High St"}}`
		term.Recorded(term.Backend.Order(rig.Slug, "k", body))
	}
	term.EndAndClose()

	const warning = "Confirmed orders that would lose their metadata, such as a delivery address: 1."
	term.run("buyer erase ann", 1, warning, "nothing was erased")
	term.run("buyer erase ann --dry-run --yes", 0, warning)
	term.input = "yes\n"
	term.run("buyer erase ann", 0, warning, "Orders that were anonymised: 1.")
	term.input = "no\n"
	term.run("sale erase kicks", 1, warning, "nothing was erased")
	term.run("sale erase kicks --keep-confirmed", 0, "Orders that were anonymised: 0.", "Orders that were kept: 2.")
	term.run("sale erase kicks --yes", 0, "Orders that were anonymised: 1.")
}

func TestSupportListsOrdersAndRecordsATopUpFromTheCommandLine(t *testing.T) {
	term := newTerminal(t)
	term.Open(9, rig.Hall(9), rig.Window(600))
	o := term.BuyBasket("ann", "1 child")
	term.BuyBasket("bob", "1 adult")
	term.Pay(o.ID, "ch").Is("200")
	id := string(o.ID)

	term.run("order list kicks --limit 1", 0, "ann", "add --after")
	term.run("order list kicks --status unpaid --sku adult", 0, "bob")
	term.run("order list kicks --status expired", 0, "No order matches.")
	term.run("order change "+id+" adult=1", 0, "the buyer must still pay 40.00 EUR")
	term.run("order pay "+id+" cash --amount 30 --discount 10", 0, "cash: 30.00 EUR")
	term.run("order show "+id, 0, "First ordered: 1 × child")
	term.Poll(o.ID).Has(`{"balance_minor": 0}`)
}
