package api_test

import (
	"fmt"
	"net/http"
	"testing"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

func TestAUnitRemovedFromAnOrderReturnsToTheStockOnce(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(9, rig.Hall(6), rig.Window(600))
	o := shop.BuyBasket("ann", "2 adult, 2 child")
	changed := shop.ChangeLines(o, "2 adult, 1 child").Is("200").Has(`{"quantity": 3, "total_minor": 14000}`).Order()
	rig.Equal(t, "pay_by", changed.PayBy, o.PayBy)
	rig.Equal(t, "seats", shop.Seats().Available, 3)
	shop.Act(o.ID, "cancel", "").Is("200")
	rig.Equal(t, "seats", shop.Seats(), wire.Pool{Name: "hall", Stock: 6, Available: 6})
	shop.ChangeLines(changed, "1 adult").Is("wrong_status")
	rig.Equal(t, "events", rig.Types(shop.Events()), "order.unpaid order.changed order.cancelled")
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestAChangeChecksOnlyTheAddedUnits(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(9, rig.Hall(2), rig.Limit(3))
	o := shop.BuyBasket("ann", "1 adult, 1 child")
	shop.Admin.Do("PATCH /v1/sales/kicks/items/adult", `{"price_minor": 9000}`).Is("200")
	shop.Admin.Do("PATCH /v1/sales/kicks/items/programme", `{"price_minor": 700}`).Is("200")

	o = shop.ChangeLines(o, "2 adult").Is("200").Has(`{"sku": "adult", "price_minor": 6000}`).Order()
	rig.Equal(t, "the order's row", shop.Count(`SELECT quantity FROM orders WHERE sku = 'adult' AND basket IS NULL`), 2)
	shop.ChangeLines(o, "2 adult, 1 child").Is("sold_out").Has(`{"sku": "child"}`)
	shop.ChangeLines(o, "2 adult, 2 programme").Is("limit_reached")
	shop.ChangeLines(o, "1 dog").Is("item_not_found")
	shop.ChangeLines(o, "1 adult, 1 adult").Is("invalid_request").Says("lines[1].sku")
	rig.Same(t, "the order", shop.Poll(o.ID).Order(), o)

	o = shop.ChangeLines(o, "2 adult, 1 programme").Is("200").Has(`{"total_minor": 12700}`).Order()
	shop.Change(`{"limit_per_buyer": 1, "paused": true}`).Is("200")
	shop.ChangeLines(o, "1 adult, 1 child").Is("sale_paused")
	o = shop.ChangeLines(o, "1 adult, 1 programme").Is("200").Order()
	shop.Change(`{"paused": false}`).Is("200")

	shop.EndAndClose()
	shop.ChangeLines(o, "3 child").Is("limit_reached")
	shop.ChangeLines(o, "1 child").Is("200")
	shop.Poll(o.ID).Has(`{"sku": "child"}`)
	shop.Buyer("ann").Do("POST /v1/orders/"+string(o.ID)+"/change", `{}`).Is("forbidden")
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestASwapThatRacesWithOtherBuyersLeavesExactlyOneItem(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1, func(s *wire.NewSale) {
		s.Items = nil
		for size := range 20 {
			s.Items = append(s.Items, wire.NewItem{SKU: fmt.Sprint(size), Stock: 1})
		}
	})
	for size := 0; size < 20; size += 2 {
		had, wanted := fmt.Sprint("1 ", size), fmt.Sprint("1 ", size+1)
		o := shop.BuyBasket("ann", had)
		replies := rig.AtOnce(5, func(i int) rig.Reply {
			if i == size%5 {
				return shop.ChangeLines(o, wanted)
			}
			return shop.OrderBasket(fmt.Sprint("rival-", i), []string{had, wanted}[i%2])
		})
		want := size
		if replies[size%5].Status == http.StatusOK {
			want++
		}
		shop.Poll(o.ID).Has(fmt.Sprintf(`{"status": "confirmed", "sku": "%d", "quantity": 1}`, want))
	}
	shop.AwaitEmptyBacklog()
	rig.Equal(t, "audit", shop.Audit(), "")
}

func TestAChangeTakesNoUnitFromAnOrderThatIsStillQueued(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	shop.Open(9, rig.Hall(2), rig.Limit(3))
	o := shop.ChangeLines(shop.OrderBasket("ann", "1 child").Is("202").Order(), "1 adult").Is("200").Order()
	own := shop.OrderBasket("ann", "1 programme").Is("202").Order().ID
	shop.ChangeLines(o, "1 adult, 2 programme").Is("limit_reached")

	rival := shop.OrderBasket("bob", "1 child").Is("202").Order().ID
	shop.ChangeLines(o, "2 adult").Is("sold_out")
	shop.Start()
	shop.Await(own, sale.Confirmed)
	shop.Await(rival, sale.Confirmed)
}

func TestARetriedChangeDoesNotUndoALaterChange(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(9, rig.Hall(9))
	order := wire.NewOrder{Buyer: new("ann"), Lines: rig.Lines("1 adult")}
	o := shop.Recorded(shop.OrderWith("k", order))
	changed := shop.ChangeLines(o, "1 child, 1 adult").Is("200").Order()
	rig.Same(t, "sent again", shop.ChangeLines(o, "1 adult, 1 child").Is("200").Order(), changed)
	later := shop.ChangeLines(changed, "3 child").Is("200").Order()
	shop.ChangeLines(o, "1 child, 1 adult").Is("order_changed")
	rig.Same(t, "the order's replay", shop.OrderWith("k", order).Is("200").Order(), later)
	order.Lines = rig.Lines("3 child")
	shop.OrderWith("k", order).Is("idempotency_key_reused")
}

func TestAChangeRecalculatesWhetherTheOrderIsPaid(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(99, rig.Hall(99), rig.Window(600))
	pay := func(o wire.Order, reference string, amount int64, want sale.PaymentStatus) wire.Order {
		t.Helper()
		body := rig.JSON(wire.NewPayment{Reference: reference, Amount: &amount})
		paid := rig.Decode[wire.Paid](shop.Act(o.ID, "payments", body))
		rig.Equal(t, reference, paid.Payment.Status, want)
		return paid.Order
	}

	o := pay(shop.BuyBasket("ann", "2 adult"), "a part", 6000, sale.Partial)
	o = shop.ChangeLines(o, "1 adult").Has(`{"status": "confirmed", "payments": [{"status": "applied"}]}`).Order()
	rig.Equal(t, "events", rig.Types(shop.Events()), "order.unpaid payment.partial order.changed order.confirmed")

	o = shop.ChangeLines(o, "1 adult, 1 child").Has(`{"status": "confirmed"}`).Order()
	pay(o, "half a top-up", 1000, sale.Applied)
	pay(o, "its other half", 1000, sale.Applied)
	o = pay(o, "one too many", 1000, sale.RefundDue)

	// The shop removes an item from the order and refunds the price. If the item is added back, the buyer must pay
	// again.
	shop.ChangeLines(o, "1 adult").Is("200")
	refund := `{"reference": "a part", "refund_reference": "r", "amount_minor": 2000}`
	shop.Act(o.ID, "refunds", refund).Is("200")
	o = rig.Decode[wire.Paid](shop.Act(o.ID, "refunds", refund)).Order
	o = shop.ChangeLines(o, "1 adult, 1 child").Is("200").Order()
	pay(o, "the seat again", 2000, sale.Applied)
	shop.Admin.Get("/v1/sales/kicks").Has(`{"totals": {"confirmed_minor": 8000, "takings_minor": 8000}}`)

	// The balance must be the same whether the shop first reports the refund or first
	// changes the order's lines.
	for _, refundFirst := range []bool{true, false} {
		o = pay(shop.BuyBasket("cat", "1 adult"), "a part", 6000, sale.Applied)
		const all = `{"reference": "a part", "refund_reference": "r", "amount_minor": 6000}`
		if refundFirst {
			o = rig.Decode[wire.Paid](shop.Act(o.ID, "refunds", all)).Order
		}
		shop.ChangeLines(o, "1 child").Is("200")
		shop.Act(o.ID, "refunds", all).Is("200").Has(`{"order": {"balance_minor": 0}, "payment": {"due_minor": 0}}`)
	}

	// The shop reports a payment without an amount, so the amount is the order's total (4000). The total then changes,
	// and the shop reports the same payment again. The payment's amount must still be 4000.
	o = rig.Decode[wire.Paid](shop.Pay(shop.BuyBasket("bob", "2 child").ID, "whole")).Order
	shop.ChangeLines(o, "1 child").Is("200")
	shop.Pay(o.ID, "whole").Is("200").Has(`{"order": {"payments": [{"amount_minor": 4000}]}}`)
	rig.Equal(t, "audit", shop.Audit(), "")
}
