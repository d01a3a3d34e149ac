package api_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

func TestOnePaymentReportedFiveTimesIsOnePayment(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(5, rig.Window(600))
	id := shop.Buy("ann").ID
	replies := rig.AtOnce(5, func(int) rig.Reply {
		return shop.Act(id, "payments", `{"reference": "ch_1", "amount_minor": 10495}`)
	})
	for _, reply := range replies {
		reply.Is("200").Has(`{
			"payment": {"reference": "ch_1", "amount_minor": 10495, "status": "applied", "reason": null},
			"order": {"status": "confirmed", "version": 3}
		}`)
		wantNearNow(t, "at", rig.Decode[wire.Paid](reply).Payment.At)
	}
	shop.Pay(id, "ch_1").Is("idempotency_key_reused").Says("10495")
	rig.Equal(t, "events", rig.Types(shop.Events()), "order.unpaid order.confirmed")

	shop.Pay(id, "ch_2").Is("200").Has(`{
		"payment": {"amount_minor": 10000, "status": "refund_due", "reason": "duplicate"}
	}`)
	shop.Act(id, "refunds", `{"reference": "ch_1"}`).Is("wrong_status").Says("applied")
	shop.Act(id, "refunds", `{"reference": "ch_3"}`).Is("payment_not_found")
	shop.Act(id, "refunds", `{"reference": "ch_2"}`).Is("200").Has(`{"payment": {"status": "refunded"}}`)
	rig.Equal(t, "totals", shop.Sale().Totals, wire.Totals{
		Confirmed:      1,
		ConfirmedMinor: sale.SumOf(10000),
		TakingsMinor:   sale.SumOf(10495),
		RefundedMinor:  sale.SumOf(10000),
	})
}

func TestAQueuedOrderIsRecordedBeforeItIsPaidOrCancelled(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(5, rig.Window(600))
	paid := shop.Order("ann").Order().ID
	cancelled := shop.Order("bob").Order().ID
	last := shop.Order("cat").Order().ID
	shop.Pay(paid, "ch_1").Is("200").Has(`{"order": {"status": "confirmed"}}`)
	shop.Buyer("bob").Do("POST /v1/orders/"+string(cancelled)+"/cancel", "").Is("200").Has(`{"status": "cancelled"}`)
	rig.Equal(t, "available", shop.Available(), 3)

	shop.Start().Await(last, sale.Unpaid) // start a worker, and wait until it has processed all three orders
	shop.Poll(cancelled).Is("200").Has(`{"status": "cancelled", "version": 3}`)
	rig.Equal(t, "available", shop.Available(), 3)
}

func TestABuyerAtTheLimitCancelsAndOrdersAgain(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1, rig.Window(600), rig.Limit(1))
	cancel := "POST /v1/orders/" + string(shop.Buy("ann").ID) + "/cancel"
	shop.Order("ann").Is("limit_reached")
	shop.Buyer("bob").Do(cancel, "").Is("order_not_found")
	shop.Buyer("ann").Do(cancel, `{"restock": false}`).Is("forbidden")
	shop.Buyer("ann").Do(cancel, `{"even_if_confirmed": true}`).Is("forbidden")
	for range 2 {
		shop.Buyer("ann").Do(cancel, `{}`).Is("200").Has(`{"status": "cancelled", "version": 3}`)
	}
	rig.Equal(t, "the new order", shop.Buy("ann").Status, sale.Unpaid)
	shop.Order("bob").Is("sold_out").Has(`{"availability": "held"}`)
}

func TestOnlyTheShopCancelsAConfirmedOrder(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(2, rig.Window(600))
	id := shop.Buy("ann").ID
	shop.Pay(id, "ch_1").Is("200")
	shop.Act(id, "cancel", "").Is("wrong_status").Says("confirmed")
	shop.Act(id, "cancel", `{"even_if_confirmed": true, "restock": false}`).Is("200").Has(`{
		"status": "cancelled",
		"payments": [{"status": "refund_due", "reason": "cancelled"}]
	}`)
	want := wire.Item{SKU: "shoe", Name: "shoe", Price: 10000, Stock: 1, Available: 1}
	rig.Same(t, "item", shop.Sale().Items[0], want)
	events := shop.Events()
	rig.Equal(t, "events", rig.Types(events), "order.unpaid order.confirmed order.cancelled payment.refund_due")
	rig.Equal(t, "the event's payment", events[3].Payment.Reference, "ch_1")
}

func TestALatePaymentConfirmsWhileStockLasts(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(2, rig.Window(1))
	first := shop.Buy("ann").ID
	second := shop.Buy("bob").ID
	shop.Await(first, sale.Expired)
	shop.Await(second, sale.Expired)
	shop.Change(`{"payment_window_seconds": 0}`).Is("200")
	shop.Buy("cat")
	shop.Pay(first, "a").Is("200").Has(`{
		"payment": {"status": "applied"},
		"order": {"status": "confirmed"}
	}`)
	shop.Pay(second, "b").Is("200").Has(`{
		"payment": {"status": "refund_due", "reason": "late"},
		"order": {"status": "expired"}
	}`)
	shop.Order("dan").Is("sold_out").Has(`{"availability": "sold_out"}`)
}

func TestCancelAndExpiryTogetherReturnEachUnitOnce(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(20, rig.Window(1))
	// Half of the orders are cancelled just after they expire. The other half are cancelled at about the moment of
	// expiry.
	replies := rig.AtOnce(20, func(i int) rig.Reply {
		o := shop.Buy(fmt.Sprint("buyer-", i))
		if i%2 == 0 {
			shop.Await(o.ID, sale.Expired)
		} else {
			time.Sleep(time.Until(rig.Time(t, o.PayBy)) + time.Duration(i)*40*time.Millisecond)
		}
		return shop.Act(o.ID, "cancel", "")
	})
	wantTally(t, replies, map[string]int{"200": 20})
	want := wire.Item{SKU: "shoe", Name: "shoe", Price: 10000, Stock: 20, Available: 20}
	rig.Same(t, "item", shop.Sale().Items[0], want)
}

func TestOrdersExpireOnceAWorkerIsBackUnlessTheyWereExtended(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(5, rig.Window(1))
	expiring := shop.Order("ann").Order().ID
	extended := shop.Order("bob").Order().ID
	payBy := time.Now().Add(time.Hour).In(time.FixedZone("", -3600)).Truncate(time.Second)
	shop.Act(expiring, "extend", `{"pay_by": "2020-01-01T00:00:00Z"}`).Is("invalid_request").Says("pay_by")
	shop.Act(extended, "extend", `{"pay_by": "2099-01-01T00:00:00"}`).Is("invalid_request").Says("pay_by")
	extension := rig.JSON(wire.Extension{PayBy: payBy.Format(time.RFC3339)})
	rig.Equal(t, "pay_by", shop.Act(extended, "extend", extension).Is("200").Order().PayBy, wire.Time(payBy))
	shop.Act(extended, "extend", extension).Is("200").Has(`{"version": 3}`)
	deadline := rig.Must(time.Parse(time.RFC3339, shop.Poll(expiring).Order().PayBy))(t)
	rig.Eventually(t, "pay_by has passed", func() bool { return time.Now().After(deadline) })

	shop.Start().Await(expiring, sale.Expired)
	shop.Poll(extended).Is("200").Has(`{"status": "unpaid"}`)
	shop.Act(expiring, "extend", `{"pay_by": "2099-01-01T00:00:00Z"}`).Is("wrong_status").Says("expired")
	rig.Equal(t, "available", shop.Available(), 4)
}

func TestInvalidPaymentsAndPaymentsFromBuyersAreRefused(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1, rig.Window(600))
	id := shop.Buy("ann").ID
	tooLong := strings.Repeat("é", 128)
	for body, named := range map[string]string{
		`{}`:                                      "reference",
		`{"reference": ""}`:                       "reference",
		`{"reference": "a\nb"}`:                   "reference",
		`{"Reference": "a"}`:                      "eference", // the error may say "reference" or "Reference"
		`{"reference": "` + tooLong + `"}`:        "reference",
		`{"reference": "a", "amount_minor": -1}`:  "amount_minor",
		`{"reference": "a", "amount_minor": 1.5}`: "amount_minor",
	} {
		shop.Act(id, "payments", body).Is("invalid_request").Says(named)
	}
	for _, action := range []string{"payments", "refunds", "extend"} {
		shop.Buyer("ann").Do("POST /v1/orders/"+string(id)+"/"+action, `{"reference": "a"}`).Is("forbidden")
	}
	shop.Pay(sale.NewOrderID(rig.Slug, "bob", "k"), "a").Is("order_not_found")
	shop.Poll(id).Is("200").Has(`{"version": 2}`)
}

func TestABuyerListsTheirOrdersAndEndedOrdersAreLimited(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(5, rig.Window(600))
	const list = "/v1/sales/kicks/orders"
	shop.Buyer("ann").Get(list).Is("200").Has(`{"orders": []}`)
	shop.Order("bob").Is("202")
	queued := shop.Order("ann").Order()
	for range sale.MaxEndedOrders {
		shop.Act(shop.Order("ann").Order().ID, "cancel", "").Is("200")
	}
	shop.Order("ann").Is("limit_reached").Says("too many")

	mine := rig.Decode[wire.Orders](shop.Buyer("ann").Get(list)).Orders
	rig.Equal(t, "orders", len(mine), 101)
	rig.Equal(t, "the oldest", rig.JSON(mine[0]), rig.JSON(queued))
	bobs := rig.Decode[wire.Orders](shop.Backend.Get(list + "?buyer=bob")).Orders
	rig.Equal(t, "bob's", len(bobs), 1)
	shop.Backend.Get(list).Is("invalid_request").Says("buyer")
	shop.Buyer("ann").Get(list + "?buyer=bob").Is("forbidden")
	shop.Buyer("ann").Get("/v1/sales/nothing/orders").Is("sale_not_found")
	shop.Start().AwaitEmptyBacklog()
}
