package admin_test

import (
	"testing"

	"doorbuster/internal/wire"
	"doorbuster/test/rig"
)

func TestTheConsoleRecordsTheRefundOfAPriceDifferenceOnlyOnce(t *testing.T) {
	atEachWidth(t, func(t *testing.T, shop *rig.Shop, d consoleDriver) {
		shop.Open(9, rig.Hall(9), rig.Window(600))
		o := rig.Decode[wire.Paid](shop.Pay(shop.BuyBasket("ann", "1 adult").ID, "ch")).Order
		shop.ChangeLines(o, "1 child").Is("200")
		d.open("#/orders/"+string(o.ID), "Mark as refunded")
		d.press("[name=refunded]")
		d.fill("dialog", "refund_reference", "re_1")
		d.confirm("40.00")
		rig.Eventually(t, "the refund is recorded", func() bool { return shop.Poll(o.ID).Order().Balance == 0 })
		shop.Act(o.ID, "refunds", `{"reference": "ch", "refund_reference": "re_1", "amount_minor": 4000}`).
			Has(`{"payment": {"refunded_minor": 4000}}`)
	})
}
