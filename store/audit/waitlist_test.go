package audit_test

import (
	"testing"
	"time"

	"doorbuster/sale"
	"doorbuster/test/rig"
)

func TestTheAuditFindsAWaitingOrderThatWasServedOutOfOrder(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(0, rig.WaitingList)
	shop.Join("ann", "1 shoe")
	bob := shop.Join("bob", "1 shoe")
	// Hide Ann's order from the workers. They find waiting orders by the column "shape", which is a hash of the order's
	// SKUs and quantities.
	shop.Exec(`UPDATE waiting_orders SET shape = '' WHERE n = 1`)
	shop.Restock(1).Is("200")
	shop.Await(bob.ID, sale.Confirmed)
	rig.Contains(t, shop.Audit(), string(bob.ID)+" was served", "an order ahead of it that was waiting for 1 × shoe")
}

func TestTheAuditFindsALatePaymentThatOvertookTheWaitlist(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1, rig.WaitingList, rig.Window(3))
	late := shop.Buy("late")
	shop.Join("ann", "1 shoe")
	shop.Exec(`DELETE FROM waiting_groups`)
	shop.Await(late.ID, sale.Expired)
	shop.Pay(late.ID, "ch").Is("200").Has(`{"order": {"status": "confirmed"}}`)
	rig.Contains(t, shop.Audit(), string(late.ID)+" took units", "should have gone to")
}

func TestTheAuditFindsADrawListThatDiffersFromTheWaitingOrders(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1, rig.DrawIn(time.Minute))
	shop.Join("ann", "1 shoe")
	shop.Join("bob", "1 shoe")
	shop.Exec(`UPDATE waiting_orders SET chances = 100 WHERE n = 2`)
	shop.Change(rig.DrawNow).Is("200")
	shop.AwaitDraw()
	rig.Contains(t, shop.Audit(), "the draw's published list does not match the orders that were waiting")
}

func TestTheAuditFindsPlacesThatDifferFromThePublishedDraw(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(0, rig.DrawIn(time.Minute))
	ann := shop.Join("ann", "1 shoe")
	bob := shop.Join("bob", "1 shoe")
	shop.Exec(`UPDATE waiting_orders SET lot = CASE n WHEN 1 THEN ? ELSE ? END`, bob.Lot, ann.Lot)
	shop.Change(rig.DrawNow).Is("200")
	shop.AwaitDraw()
	rig.Contains(t, shop.Audit(), string(ann.ID)+" got place", "the published draw gives this order")
}
