package main

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

func TestACheckoutIsClosedWhenItsOrderExpires(t *testing.T) {
	f := start(t)
	f.Open(1, rig.Window(1), func(n *wire.NewSale) { n.PaymentGrace = new(int64(600)) })
	o := f.Buy("ann")
	checkout := f.checkOut(o)

	var calls atomic.Int64
	f.stripe.beforeEachCall(func(*http.Request) int {
		if calls.Add(1) == 1 {
			return http.StatusTooManyRequests
		}
		return 0
	})
	f.Change(`{"payment_grace_seconds": 0}`).Is("200")
	rig.Equal(t, "pay_by", f.Await(o.ID, sale.Expired).PayBy, o.PayBy)
	f.awaitEvents()
	rig.Equal(t, "the checkout", checkout.state().status, "expired")

	f.deliver(notificationsOf(checkout))
	rig.Equal(t, "events", rig.Types(f.Events()), "order.unpaid order.expired")
	rig.Equal(t, "available", f.Available(), 1)
	f.requestCheckout(o, "ann").Is("409")
	f.checkAlerts()
}

func TestACheckoutIsClosedWhenItsOrderIsCancelledOrPaidElsewhere(t *testing.T) {
	f := start(t)
	f.Open(3, rig.Window(600))
	cancelled, paid, unpaid := f.Buy("ann"), f.Buy("bob"), f.Buy("cat")
	cancelledCheckout, paidCheckout, unpaidCheckout := f.checkOut(cancelled), f.checkOut(paid), f.checkOut(unpaid)
	f.Act(cancelled.ID, "cancel", "").Is("200")
	f.Pay(paid.ID, "cash").Is("200")
	f.awaitEvents()
	rig.Equal(t, "the cancelled order's checkout", cancelledCheckout.state().status, "expired")
	rig.Equal(t, "the paid order's checkout", paidCheckout.state().status, "expired")
	rig.Equal(t, "the unpaid order's checkout", unpaidCheckout.state().status, "open")
}

func TestNoCheckoutStaysOpenForAnOrderThatEndsWhileItIsMade(t *testing.T) {
	f := start(t)
	f.Open(1, rig.Window(600))
	o := f.Buy("ann")
	creating, ended := make(chan struct{}), make(chan struct{})
	var closed atomic.Int64
	f.stripe.beforeEachCall(func(r *http.Request) int {
		if strings.HasSuffix(r.URL.Path, "/expire") {
			closed.Add(1)
			return 0
		}
		close(creating)
		select {
		case <-ended:
		case <-t.Context().Done():
		}
		return 0
	})
	answer := make(chan rig.Reply, 1)
	go func() { answer <- f.requestCheckout(o, "ann") }()
	select {
	case <-creating:
	case early := <-answer:
		t.Fatalf("got %d %s before Stripe was called", early.Status, early.Body)
	}
	f.Act(o.ID, "cancel", "").Is("200")
	f.awaitEvents()
	close(ended)
	(<-answer).Is("409")
	rig.Equal(t, "checkouts closed", closed.Load(), 1)
}

func TestABuyerWhoHasPaidGetsNoSecondCheckoutIfTheNotificationIsLate(t *testing.T) {
	f := start(t)
	f.Open(1, rig.Window(600))
	o := f.Buy("ann")
	f.checkOut(o).payByCard()
	f.requestCheckout(o, "ann").Is("409")
	f.Poll(o.ID).Has(`{"status": "confirmed", "payments": [{"status": "applied"}]}`)
}

func TestOnlyItsBuyerGetsAnOrdersCheckout(t *testing.T) {
	f := start(t)
	f.Open(1, rig.Window(600))
	o := f.Buy("ann")
	f.requestCheckout(o, "bob").Is("404")
	f.example.Do("POST /checkout/"+string(o.ID), "").Is("401")
}

func TestAnOrderWithNoPaymentWindowIsPaidOnce(t *testing.T) {
	f := start(t)
	f.Open(1)
	o := f.Buy("ann")
	checkout := f.checkOut(o)
	f.awaitEvents()
	checkout.payByCard()
	f.deliver(notificationsOf(checkout))
	rig.Equal(t, "events", rig.Types(f.Events()), "order.confirmed payment.applied")
	f.requestCheckout(o, "ann").Is("409")
}

func TestACheckoutChargesTheTotalMinusPartialPayments(t *testing.T) {
	f := start(t)
	f.Open(1, rig.Window(600))
	o := f.Buy("ann")
	f.Act(o.ID, "payments", `{"reference": "gift card", "amount_minor": 3000, "discount_minor": 500}`).Is("200")
	f.Act(o.ID, "refunds", `{"reference": "gift card", "amount_minor": 100, "refund_reference": "r"}`).Is("200")
	checkout := f.checkOut(o)
	rig.Equal(t, "charged", checkout.state().subtotal, 6600)
	checkout.payByCard()
	f.deliver(notificationsOf(checkout))
	f.Poll(o.ID).Has(`{"status": "confirmed", "payments": [{"status": "applied"}, {"status": "applied"}]}`)
}

func TestAmountsAreConvertedToStripeUnits(t *testing.T) {
	// In each case, the price is 5,000 whole units of the currency, such as 5,000 euros. The buyer gets a discount of
	// 500 and pays 4,500. The test then refunds 500.
	for _, c := range []struct {
		currency        string
		minor, atStripe int64
	}{
		{"EUR", 500_000, 500_000},
		{"JPY", 5000, 5000},
		{"ISK", 5000, 500_000},
		{"UGX", 5000, 500_000},
		{"MGA", 500_000, 5000},
	} {
		t.Run(c.currency, func(t *testing.T) {
			f := start(t)
			f.Open(1, rig.Window(600), priced(c.minor, c.currency))
			o := f.Buy("ann")
			checkout := f.checkOut(o)
			rig.Equal(t, "currency", checkout.state().currency, strings.ToLower(c.currency))
			rig.Equal(t, "charged", checkout.state().subtotal, c.atStripe)
			checkout.complete("paid", c.atStripe/10)
			checkout.refund(c.atStripe/10, "succeeded")
			f.deliver(notificationsOf(checkout))
			f.Poll(o.ID).Has(rig.JSON(object{"status": "confirmed", "payments": []object{{
				"amount_minor":   c.minor * 9 / 10,
				"discount_minor": c.minor / 10,
				"refunded_minor": c.minor / 10,
			}}}))
		})
	}
}

func TestAFractionOfAnAriaryIsRefused(t *testing.T) {
	f := start(t)
	f.Open(1, rig.Window(600), priced(500_020, "MGA"))
	rig.Contains(t, f.requestCheckout(f.Buy("ann"), "ann").Is("409").Body, "whole ariary", "5000.20 MGA")
}

func TestADiscountWithAFractionOfAKronaStillPaysTheOrder(t *testing.T) {
	f := start(t)
	f.Open(1, rig.Window(600), priced(999, "ISK"))
	o := f.Buy("ann")
	checkout := f.checkOut(o)
	checkout.complete("paid", 14_985)
	f.deliver(notificationsOf(checkout))
	f.Poll(o.ID).Has(`{"status": "confirmed"}`)
}

func priced(minor int64, currency string) func(*wire.NewSale) {
	return func(n *wire.NewSale) {
		n.Currency = currency
		n.Items[0].Price = minor
	}
}
