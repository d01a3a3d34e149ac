package api_test

import (
	"testing"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

func TestPartialPaymentsConfirmAnOrderOnceTheyCoverItsTotal(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(5, rig.Window(600))
	id := shop.Buy("ann").ID

	shop.Act(id, "payments", `{"reference": "nothing", "amount_minor": 0}`).Is("200").
		Has(`{"order": {"status": "unpaid"}, "payment": {"status": "partial"}}`)
	shop.Act(id, "payments", `{"reference": "gift", "amount_minor": 4000}`).Is("200").
		Has(`{"order": {"status": "unpaid"}, "payment": {"status": "partial"}}`)
	shop.Admin.Get("/v1/sales/kicks").Has(`{"totals": {"partial_minor": 4000, "takings_minor": 0}}`)

	shop.Act(id, "payments", `{"reference": "card", "amount_minor": 5000, "discount_minor": 1000}`).Is("200").
		Has(`{"order": {"status": "confirmed"}, "payment": {"status": "applied", "discount_minor": 1000}}`)
	shop.Act(id, "payments", `{"reference": "card", "amount_minor": 5000}`).
		Is("idempotency_key_reused").Says("discount_minor")
	shop.Admin.Get("/v1/sales/kicks").
		Has(`{"totals": {"partial_minor": 0, "takings_minor": 9000, "discount_minor": 1000, "refund_due_minor": 0}}`)
	rig.Equal(t, "events", rig.Types(shop.Events()), "order.unpaid payment.partial payment.partial order.confirmed")
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestPartialPaymentsOfAnExpiredOrderMustBeRefunded(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(5, rig.Window(5))
	id := shop.Buy("ann").ID
	shop.Act(id, "payments", `{"reference": "gift", "amount_minor": 4000}`).Is("200")
	shop.Await(id, sale.Expired)
	rig.Eventually(t, "the payment must be refunded", func() bool {
		return shop.Sale().Totals.RefundDueMinor == sale.SumOf(4000)
	})
	rig.Equal(t, "events", rig.Types(shop.Events()), "order.unpaid payment.partial order.expired payment.refund_due")
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestARefundAloneReturnsNoStock(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1, rig.Window(600))
	id := shop.Buy("ann").ID
	shop.Pay(id, "card").Is("200")

	const postage = `{"reference": "card", "refund_reference": "postage", "amount_minor": 500}`
	for range 2 {
		shop.Act(id, "refunds", postage).Is("200").Has(`{"payment": {"status": "applied", "refunded_minor": 500}}`)
	}
	shop.Admin.Get("/v1/sales/kicks").Has(`{"totals": {"takings_minor": 9500, "refunded_minor": 500}}`)
	export := shop.Admin.Get("/v1/sales/kicks/payments.csv").Is("200").Body
	rig.Contains(t, export, "discount_minor,refunded_minor", ",0,500")

	shop.Act(id, "refunds", `{"reference": "card", "refund_reference": "lost", "amount_minor": 9501}`).
		Is("invalid_request").Says("9500")
	shop.Act(id, "refunds", `{"reference": "card", "amount_minor": 9500}`).
		Is("invalid_request").Says("refund_reference")
	shop.Act(id, "refunds", `{"reference": "card", "refund_reference": "lost", "amount_minor": 9500}`).Is("200").
		Has(`{"order": {"status": "confirmed"}, "payment": {"status": "refunded"}}`)
	shop.Order("bob").Is("sold_out")
	rig.Equal(t, "events", rig.Types(shop.Events()), "order.unpaid order.confirmed payment.refunded payment.refunded")
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestACurrencyThatDoesNotExistIsRefused(t *testing.T) {
	t.Parallel()
	mistyped := rig.NewSale(1, func(s *wire.NewSale) { s.Currency = "EUT" })
	rig.NewShop(t).Admin.Do("POST /v1/sales", rig.JSON(mistyped)).Is("invalid_request").Says("currency", "EUT")
}
