package admin_test

import (
	"fmt"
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

func TestASecondOperatorCannotRecordTheSameRefund(t *testing.T) {
	atEachWidth(t, func(t *testing.T, shop *rig.Shop, d consoleDriver) {
		shop.Open(9, rig.Hall(9), rig.Window(600))
		o := rig.Decode[wire.Paid](shop.Pay(shop.BuyBasket("ann", "2 adult").ID, "ch")).Order
		o = shop.ChangeLines(o, "1 adult, 1 child").Is("200").Order()
		d.open("#/orders/"+string(o.ID), "Mark as refunded")
		d.press("[name=refunded]")
		d.fill("dialog", "refund_reference", "re_2")

		const refund = `{"reference": "ch", "refund_reference": %q, "amount_minor": 4000, "version": %d}`
		shop.Act(o.ID, "refunds", fmt.Sprintf(refund, "re_1", o.Version)).Is("200")
		shop.Act(o.ID, "refunds", fmt.Sprintf(refund, "re_1", o.Version)).Is("200")
		shop.Act(o.ID, "refunds", fmt.Sprintf(refund, "re_3", o.Version)).Is("order_changed")
		d.confirm("40.00")
		d.Await("dialog", "already recorded by backend")
		rig.Equal(t, "refunded", shop.Poll(o.ID).Order().Payments[0].Refunded, 4000)
	})
}

func TestTheSecondClickOfADoubleClickCannotConfirmADialog(t *testing.T) {
	atEachWidth(t, func(t *testing.T, shop *rig.Shop, d consoleDriver) {
		shop.Open(9, rig.Window(600))
		o := shop.Buy("ann")
		shop.Pay(o.ID, "ch").Is("200")
		shop.Pay(o.ID, "again").Is("200")
		d.open("#/orders/"+string(o.ID), "Mark as refunded")
		const isHit = `((yes) => {
			const { x, y } = yes.getBoundingClientRect();
			return document.elementFromPoint(x + 9, y + 9) === yes;
		})(document.querySelector("dialog [name=yes]"))`
		rig.Equal(t, "a click at once hits the button",
			d.Eval(`(document.querySelector("[name=refunded]").click(), `+isHit+`)`), "false")
		rig.Eventually(t, "a later click hits the button", func() bool { return d.Eval(isHit) == "true" })
	})
}
