package api_test

import (
	"testing"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

// paidOrder orders the lines for a buyer, and pays the given amount with the reference "ch".
func paidOrder(shop *rig.Shop, buyer, lines string, amount int64) wire.Order {
	payment := rig.JSON(wire.NewPayment{Reference: "ch", Amount: &amount})
	return rig.Decode[wire.Paid](shop.Act(shop.BuyBasket(buyer, lines).ID, "payments", payment)).Order
}

func refundsDue(shop *rig.Shop) int {
	return len(rig.Decode[wire.Orders](shop.Admin.Get("/v1/sales/kicks/refunds-due")).Orders)
}

func TestAShopKeepsAFeeWhenItCancels(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(9, rig.Window(600))
	totals := func(want string) { shop.Admin.Get("/v1/sales/kicks").Has(`{"totals": ` + want + `}`) }
	const keep = `{"even_if_confirmed": true, "keep_minor": 1000}`

	o := paidOrder(shop, "ann", "1 shoe", 10000)
	shop.Buyer("ann").Do("POST /v1/orders/"+string(o.ID)+"/cancel", `{"keep_minor": 1}`).Is("forbidden")
	shop.Act(o.ID, "cancel", `{"even_if_confirmed": true, "keep_minor": 10001}`).Is("invalid_request").Says("10000")
	shop.Act(o.ID, "cancel", `{"even_if_confirmed": true, "keep_minor": -1}`).Is("invalid_request").Says("keep_minor")
	for range 2 {
		shop.Act(o.ID, "cancel", keep).Has(`{"status": "cancelled", "payments": [{"due_minor": 9000}]}`)
	}
	shop.Act(o.ID, "cancel", `{"keep_minor": 500}`).Is("wrong_status").Says("1000")
	totals(`{"takings_minor": 1000, "refund_due_minor": 9000}`)
	rig.Equal(t, "refunds due", refundsDue(shop), 1)
	rig.Equal(t, "events", rig.Types(shop.Events()), "order.unpaid order.confirmed order.cancelled")
	rig.Contains(t, shop.Admin.Get("/v1/sales/kicks/payments.csv").Body, ",due_minor\n", ",0,0,9000\n")

	shop.Act(o.ID, "refunds", `{"reference": "ch", "refund_reference": "re", "amount_minor": 9000}`).
		Has(`{"payment": {"status": "applied", "due_minor": 0, "refunded_minor": 9000}}`)
	totals(`{"takings_minor": 1000, "refund_due_minor": 0, "refunded_minor": 9000}`)

	// An operator keeps a fee too. The refund names no amount, so it covers exactly what is due.
	o = paidOrder(shop, "bob", "1 shoe", 10000)
	shop.Admin.Do("POST /v1/orders/"+string(o.ID)+"/cancel", keep).Is("200")
	for range 2 {
		shop.Act(o.ID, "refunds", `{"reference": "ch"}`).Has(`{"payment": {"due_minor": 0, "refunded_minor": 9000}}`)
	}

	// The fee is exactly the first of two payments. So only the second payment must be refunded, and in full.
	o = paidOrder(shop, "cat", "1 shoe", 1000)
	shop.Act(o.ID, "payments", `{"reference": "rest", "amount_minor": 9000}`).Is("200")
	shop.Act(o.ID, "cancel", keep).Has(`{"payments": [{"due_minor": 0}, {"due_minor": 9000}]}`)
	events := shop.Events()
	rig.HasJSON(t, rig.JSON(events[len(events)-1]), `{"type": "payment.refund_due", "payment": {"reference": "rest"}}`)
	shop.Act(o.ID, "refunds", `{"reference": "rest"}`).Is("200")

	totals(`{"takings_minor": 3000, "refund_due_minor": 0, "refunded_minor": 27000}`)
	rig.Equal(t, "refunds due", refundsDue(shop), 0)
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestAChangedOrderShowsWhoOwesTheDifference(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(9, rig.Hall(9), rig.Window(600))

	// Both buyers have also paid 4.95 for shipping. That amount does not count toward the balance.
	cheaper := paidOrder(shop, "ann", "1 adult", 6495)
	shop.ChangeLines(cheaper, "1 child").Has(`{"balance_minor": -4000, "payments": [{"due_minor": 4000}]}`)
	dearer := paidOrder(shop, "bob", "1 child", 2495)
	shop.ChangeLines(dearer, "1 adult").Has(`{"balance_minor": 4000, "status": "confirmed"}`)
	shop.Admin.Get("/v1/sales/kicks").Has(`{"totals": {"takings_minor": 4990, "refund_due_minor": 4000}}`)
	shop.Admin.Get("/v1/sales/kicks/refunds-due").Has(`{"orders": [{"buyer": "ann"}]}`)
	rig.Contains(t, shop.Admin.Get("/v1/sales/kicks/orders.csv").Body, ",balance_minor\n", ",-4000\n", ",4000\n")
	for _, e := range shop.Events() {
		rig.Equal(t, "the event asks for a full refund", e.Type == sale.PaymentRefundDue, false)
	}

	shop.Act(dearer.ID, "payments", `{"reference": "top-up"}`).
		Has(`{"payment": {"status": "applied", "amount_minor": 4000}, "order": {"balance_minor": 0}}`)
	shop.Act(cheaper.ID, "refunds", `{"reference": "ch"}`).Is("wrong_status").Says("amount_minor")
	shop.Act(cheaper.ID, "refunds", `{"reference": "ch", "refund_reference": "re", "amount_minor": 4100}`).
		Has(`{"order": {"balance_minor": 0}}`)
	rig.Equal(t, "refunds due", refundsDue(shop), 0)
	shop.Act(cheaper.ID, "cancel", `{"even_if_confirmed": true}`).Has(`{"payments": [{"due_minor": 2395}]}`)
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestASizeCanBeExchangedAfterTheSaleHasClosed(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1, rig.Hall(9), rig.Window(600))
	ann, bob := paidOrder(shop, "ann", "1 adult", 6000), paidOrder(shop, "bob", "1 programme", 500)
	shop.EndAndClose()
	shop.ChangeLines(bob, "1 adult").Is("sold_out")
	shop.ChangeLines(ann, "1 child").Has(`{"sku": "child", "balance_minor": -4000}`)
	shop.ChangeLines(bob, "1 adult").Is("200")
	shop.Buyer("bob").Get("/v1/sales/kicks/orders").Has(`{"orders": [{"sku": "adult", "balance_minor": 5500}]}`)
	shop.Admin.Do("DELETE /v1/sales/kicks?confirm=kicks", "").Is("wrong_status").Says("refunds due")
	rig.Equal(t, "audit", shop.Audit(), "")
}
