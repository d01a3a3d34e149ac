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
	s := start(t)
	s.Open(1, rig.Window(1), func(n *wire.NewSale) { n.PaymentGrace = new(int64(600)) })
	o := s.Buy("ann")
	checkout := s.checkOut(o)

	var calls atomic.Int64
	s.stripe.beforeEachCall(func(*http.Request) int {
		if calls.Add(1) == 1 {
			return http.StatusTooManyRequests
		}
		return 0
	})
	s.Change(`{"payment_grace_seconds": 0}`).Is("200")
	rig.Equal(t, "pay_by", s.Await(o.ID, sale.Expired).PayBy, o.PayBy)
	s.caughtUp()
	rig.Equal(t, "the checkout", checkout.state().status, "expired")

	s.deliver(noticesOf(checkout))
	rig.Equal(t, "events", rig.Types(s.Events()), "order.unpaid order.expired")
	rig.Equal(t, "available", s.Available(), 1)
	s.askForCheckout(o, "ann").Is("409")
	s.alerted()
}

func TestACheckoutIsClosedWhenItsOrderIsCancelledOrPaidElsewhere(t *testing.T) {
	s := start(t)
	s.Open(3, rig.Window(600))
	cancelled, paid, waiting := s.Buy("ann"), s.Buy("bob"), s.Buy("cat")
	ofCancelled, ofPaid, ofWaiting := s.checkOut(cancelled), s.checkOut(paid), s.checkOut(waiting)
	s.Act(cancelled.ID, "cancel", "").Is("200")
	s.Pay(paid.ID, "cash").Is("200")
	s.caughtUp()
	rig.Equal(t, "the cancelled order's", ofCancelled.state().status, "expired")
	rig.Equal(t, "the paid order's", ofPaid.state().status, "expired")
	rig.Equal(t, "the unpaid order's", ofWaiting.state().status, "open")
}

func TestNoCheckoutStaysOpenForAnOrderThatEndsWhileItIsMade(t *testing.T) {
	s := start(t)
	s.Open(1, rig.Window(600))
	o := s.Buy("ann")
	creating, ended := make(chan struct{}), make(chan struct{})
	var closed atomic.Int64
	s.stripe.beforeEachCall(func(r *http.Request) int {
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
	go func() { answer <- s.askForCheckout(o, "ann") }()
	select {
	case <-creating:
	case early := <-answer:
		t.Fatalf("got %d %s before Stripe was called", early.Status, early.Body)
	}
	s.Act(o.ID, "cancel", "").Is("200")
	s.caughtUp()
	close(ended)
	(<-answer).Is("409")
	rig.Equal(t, "checkouts closed", closed.Load(), 1)
}

func TestABuyerWhoHasPaidGetsNoSecondCheckoutThoughTheNoticeIsLate(t *testing.T) {
	s := start(t)
	s.Open(1, rig.Window(600))
	o := s.Buy("ann")
	s.checkOut(o).payByCard()
	s.askForCheckout(o, "ann").Is("409")
	s.Poll(o.ID).Has(`{"status": "confirmed", "payments": [{"status": "applied"}]}`)
}

func TestOnlyItsBuyerGetsAnOrdersCheckout(t *testing.T) {
	s := start(t)
	s.Open(1, rig.Window(600))
	o := s.Buy("ann")
	s.askForCheckout(o, "bob").Is("404")
	s.example.Do("POST /checkout/"+string(o.ID), "").Is("401")
}

func TestAnOrderWithNoPaymentWindowIsPaidOnce(t *testing.T) {
	s := start(t)
	s.Open(1)
	o := s.Buy("ann")
	checkout := s.checkOut(o)
	s.caughtUp()
	checkout.payByCard()
	s.deliver(noticesOf(checkout))
	rig.Equal(t, "events", rig.Types(s.Events()), "order.confirmed payment.applied")
	s.askForCheckout(o, "ann").Is("409")
}

func TestACheckoutChargesWhatPartPaymentsLeave(t *testing.T) {
	s := start(t)
	s.Open(1, rig.Window(600))
	o := s.Buy("ann")
	s.Act(o.ID, "payments", `{"reference": "gift card", "amount_minor": 3000, "discount_minor": 500}`).Is("200")
	s.Act(o.ID, "refunds", `{"reference": "gift card", "amount_minor": 100, "refund_reference": "r"}`).Is("200")
	checkout := s.checkOut(o)
	rig.Equal(t, "charged", checkout.state().subtotal, 6600)
	checkout.payByCard()
	s.deliver(noticesOf(checkout))
	s.Poll(o.ID).Has(`{"status": "confirmed", "payments": [{"status": "applied"}, {"status": "applied"}]}`)
}

func TestAmountsAreCountedAsStripeCountsThem(t *testing.T) {
	// Each is for a price of 5,000 whole units, a tenth of which is a discount and a tenth refunded.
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
			s := start(t)
			s.Open(1, rig.Window(600), priced(c.minor, c.currency))
			o := s.Buy("ann")
			checkout := s.checkOut(o)
			rig.Equal(t, "currency", checkout.state().currency, strings.ToLower(c.currency))
			rig.Equal(t, "charged", checkout.state().subtotal, c.atStripe)
			checkout.complete("paid", c.atStripe/10)
			checkout.refund(c.atStripe/10, "succeeded")
			s.deliver(noticesOf(checkout))
			s.Poll(o.ID).Has(rig.JSON(object{"status": "confirmed", "payments": []object{{
				"amount_minor":   c.minor * 9 / 10,
				"discount_minor": c.minor / 10,
				"refunded_minor": c.minor / 10,
			}}}))
		})
	}
}

func TestAFractionOfAnAriaryIsRefused(t *testing.T) {
	s := start(t)
	s.Open(1, rig.Window(600), priced(500_020, "MGA"))
	rig.Contains(t, s.askForCheckout(s.Buy("ann"), "ann").Is("409").Body, "whole ariary", "5000.20 MGA")
}

func TestADiscountWithAFractionOfAKronaStillPaysTheOrder(t *testing.T) {
	s := start(t)
	s.Open(1, rig.Window(600), priced(999, "ISK"))
	o := s.Buy("ann")
	checkout := s.checkOut(o)
	checkout.complete("paid", 14_985)
	s.deliver(noticesOf(checkout))
	s.Poll(o.ID).Has(`{"status": "confirmed"}`)
}

func priced(minor int64, currency string) func(*wire.NewSale) {
	return func(n *wire.NewSale) {
		n.Currency = currency
		n.Items[0].Price = minor
	}
}
