package main

import (
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

// permutations returns all permutations of the numbers from 0 to n-1.
func permutations(n int) [][]int {
	if n == 0 {
		return [][]int{nil}
	}
	var all [][]int
	for _, shorter := range permutations(n - 1) {
		for place := range n {
			all = append(all, slices.Insert(slices.Clone(shorter), place, n-1))
		}
	}
	return all
}

// A scenario is a sequence of actions at Stripe for one order. The order's total is 100.00.
type scenario struct {
	name          string
	notifications int
	run           func(checkOut func() tab) []tab
	want          string
}

var scenarios = []scenario{
	{
		name:          "one checkout is abandoned and another paid",
		notifications: 3,
		run: func(checkOut func() tab) []tab {
			first, second := checkOut(), checkOut()
			second.startDebit()
			second.debitSucceeds()
			return []tab{first, second}
		},
		want: `{"status": "confirmed", "payments": [{"status": "applied", "amount_minor": 10000}]}`,
	},
	{
		name:          "a debit fails and a card pays",
		notifications: 3,
		run: func(checkOut func() tab) []tab {
			first := checkOut()
			first.startDebit()
			first.debitFails()
			second := checkOut()
			second.payByCard()
			return []tab{first, second}
		},
		want: `{"status": "confirmed", "payments": [{"status": "applied", "amount_minor": 10000}]}`,
	},
	{
		name:          "one checkout is abandoned and a debit fails",
		notifications: 3,
		run: func(checkOut func() tab) []tab {
			first, second := checkOut(), checkOut()
			second.startDebit()
			second.debitFails()
			return []tab{first, second}
		},
		want: `{"status": "unpaid", "payments": []}`,
	},
	{
		name:          "a lost parcel is refunded in full",
		notifications: 4,
		run: func(checkOut func() tab) []tab {
			only := checkOut()
			only.payByCard()
			only.refund(10000, "pending", "succeeded")
			return []tab{only}
		},
		want: `{"status": "confirmed", "payments": [{"status": "refunded", "refunded_minor": 10000}]}`,
	},
	{
		name:          "a discounted payment has two equal partial refunds",
		notifications: 5,
		run: func(checkOut func() tab) []tab {
			only := checkOut()
			only.complete("paid", 1500)
			only.refund(2000, "succeeded")
			only.refund(2000, "succeeded")
			return []tab{only}
		},
		want: `{"status": "confirmed", "payments": [
			{"status": "applied", "amount_minor": 8500, "discount_minor": 1500, "refunded_minor": 4000}]}`,
	},
	{
		name:          "a coupon leaves nothing to pay",
		notifications: 2,
		run: func(checkOut func() tab) []tab {
			first, second := checkOut(), checkOut()
			second.complete("no_payment_required", 10000)
			return []tab{first, second}
		},
		want: `{"status": "confirmed", "payments": [{"amount_minor": 0, "discount_minor": 10000}]}`,
	},
}

func TestReorderedAndRepeatedNotificationsGiveTheSameResult(t *testing.T) {
	t.Parallel()
	for _, scenario := range scenarios {
		t.Run(scenario.name, func(t *testing.T) {
			f := start(t)
			sequences := permutations(scenario.notifications)
			f.Open(int64(len(sequences)), rig.Window(600))
			for _, sequence := range sequences {
				o := f.Buy(fmt.Sprint("buyer ", sequence))
				notifications := notificationsOf(scenario.run(func() tab { return f.checkOut(o) })...)
				rig.Equal(t, "notifications", len(notifications), scenario.notifications)
				shuffled := wire.Each(sequence, func(i int) string { return notifications[i] })

				f.deliver(shuffled)
				version := f.Poll(o.ID).Has(scenario.want).Order().Version
				f.deliver(shuffled)
				rig.Equal(t, "the version after the repeats", f.Poll(o.ID).Order().Version, version)
			}
			f.awaitEvents()
			rig.Equal(t, "units back on sale", f.Available(), 0)
			rig.Equal(t, "the audit", f.Audit(), "")
			f.checkAlerts()
		})
	}
}

func TestADuplicatePaymentIsRefunded(t *testing.T) {
	f := start(t)
	f.Open(6, rig.Window(600))
	tabs := map[sale.OrderID][]tab{}
	for _, sequence := range permutations(3) {
		o := f.Buy(fmt.Sprint("buyer ", sequence))
		debit := f.checkOut(o)
		debit.startDebit()
		card := f.checkOut(o)
		card.payByCard()
		debit.debitSucceeds()
		notifications := notificationsOf(debit, card)
		f.deliver(wire.Each(sequence, func(i int) string { return notifications[i] }))
		tabs[o.ID] = []tab{debit, card}
	}
	f.awaitEvents()
	for id, both := range tabs {
		rig.Equal(t, "amount refunded", both[0].state().refunded+both[1].state().refunded, 10000)
		f.deliver(notificationsOf(both...))
		f.Poll(id).Has(`{"status": "confirmed", "payments": [{"status": "applied"}, {"status": "refunded"}]}`)
	}
	f.checkAlerts()
}

func TestADuplicatePaymentIsKeptIfStaffRefundedTheFirstPayment(t *testing.T) {
	f := start(t)
	f.Open(1, rig.Window(600))
	o := f.Buy("ann")
	debit := f.checkOut(o)
	debit.startDebit()
	card := f.checkOut(o)
	card.payByCard()
	debit.debitSucceeds()
	debit.refund(10000, "succeeded")
	notifications := notificationsOf(debit)
	f.deliver(notifications[2:]) // deliver only the notifications about the refund
	f.deliver(notificationsOf(card))
	f.awaitEvents()
	rig.Equal(t, "amount refunded to the card", card.state().refunded, 0)
	f.checkAlerts("the only payment left for a confirmed order")
}

func TestALateDebitIsRefundedIfItsUnitWasResold(t *testing.T) {
	f := start(t)
	f.Open(1, rig.Window(1), func(n *wire.NewSale) { n.PaymentGrace = new(int64(600)) })
	o := f.Buy("ann")
	checkout := f.checkOut(o)
	checkout.startDebit()
	f.deliver(notificationsOf(checkout))
	f.Change(`{"payment_grace_seconds": 0, "payment_window_seconds": 600}`).Is("200")
	f.Await(o.ID, sale.Expired)
	f.Buy("bob")

	checkout.debitSucceeds()
	f.deliver(notificationsOf(checkout))
	f.awaitEvents()
	f.deliver(notificationsOf(checkout))
	f.Poll(o.ID).Has(`{"status": "expired", "payments": [{"status": "refunded", "reason": "late"}]}`)
	f.checkAlerts()
}

func TestCancellingReturnsTheUnitAndRefundsTheRemainingAmount(t *testing.T) {
	for name, c := range map[string]struct {
		discount, refunded int64
		isReported         bool
	}{
		"after a partial refund":                       {refunded: 3000, isReported: true},
		"after a full refund":                          {refunded: 10000, isReported: true},
		"after a full refund that is not reported yet": {refunded: 10000},
		"after a full discount":                        {discount: 10000},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			f.Open(1, rig.Window(600))
			o := f.Buy("ann")
			checkout := f.checkOut(o)
			checkout.complete("paid", c.discount)
			f.deliver(notificationsOf(checkout))
			if c.refunded > 0 {
				checkout.refund(c.refunded, "succeeded")
			}
			if c.isReported {
				f.deliver(notificationsOf(checkout))
			}
			rig.Equal(t, "available before", f.Available(), 0)

			f.Act(o.ID, "cancel", `{"even_if_confirmed": true}`).Is("200")
			f.awaitEvents()
			f.deliver(notificationsOf(checkout))
			rig.Equal(t, "available after", f.Available(), 1)
			rig.Equal(t, "amount refunded", checkout.state().refunded, 10000-c.discount)
			f.Poll(o.ID).Has(`{"status": "cancelled", "payments": [{"status": "refunded"}]}`)
			f.checkAlerts()
		})
	}
}

func TestAFailedRefundRaisesAnAlert(t *testing.T) {
	f := start(t)
	f.Open(1, rig.Window(600))
	o := f.Buy("ann")
	checkout := f.checkOut(o)
	checkout.payByCard()
	checkout.refund(10000, "pending", "failed")
	f.deliver(notificationsOf(checkout))
	f.Poll(o.ID).Has(`{"payments": [{"status": "applied"}]}`)
	f.checkAlerts(string(o.ID) + " has the status failed")
}

func TestUnrelatedNotificationsAreAcknowledged(t *testing.T) {
	f := start(t)
	f.Open(1, rig.Window(600))
	o := f.Buy("ann")
	f.checkOut(o)
	other := f.stripe.foreignTab(t, object{"cart": "7"})
	other.payByCard()
	other.refund(100, "succeeded", "failed")
	f.deliver(notificationsOf(other))
	f.deliver([]string{
		`{"type": "refund.created", "data": {"object": {"status": "succeeded", "payment_intent": null}}}`,
		`{"type": "refund.created", "data": {"object": {"status": "succeeded", "payment_intent": "pi_invoice"}}}`,
		`{"type": "customer.created", "data": {"object": {"id": "cus_1"}}}`,
	})
	f.checkAlerts()

	// Another Doorbuster installation may use the same Stripe account, so a notification can refer to an order that
	// does not exist in this installation.
	unknown := []string{
		string(sale.NewOrderID(rig.Slug, "bob", "key")),
		string(sale.NewOrderID("elsewhere", "bob", "key")),
		"no id",
	}
	for _, id := range unknown {
		foreign := f.stripe.foreignTab(t, object{"doorbuster_order": id})
		foreign.payByCard()
		f.deliver(notificationsOf(foreign))
	}
	f.checkAlerts(unknown[0], unknown[1], "no%20id")
	f.Poll(o.ID).Has(`{"status": "unpaid", "payments": []}`)
}

func TestAReferenceIsUniqueOnlyWithinItsOrder(t *testing.T) {
	f := start(t)
	f.Open(2, rig.Window(600))
	first, second := f.Buy("ann"), f.Buy("ann")
	checkout := f.checkOut(first)
	checkout.payByCard()
	f.deliver(notificationsOf(checkout))
	f.Pay(second.ID, checkout.state().paymentIntent).Is("200").Has(`{"order": {"status": "confirmed"}}`)

	// The same Stripe payment has now been reported for both orders, but the buyer paid only for the first order. So
	// the shop must not refund the payment when the second order is cancelled.
	f.Act(second.ID, "cancel", `{"even_if_confirmed": true}`).Is("200")
	f.awaitEvents()
	rig.Equal(t, "amount refunded", checkout.state().refunded, 0)
	f.checkAlerts("does not come from a Stripe checkout for this order")
}

func TestANotificationGets503WhileItsOutcomeIsUnknown(t *testing.T) {
	f := startVia(t, losingFirstPost(t, new(atomic.Int64)))
	f.Open(1, rig.Window(600))
	o := f.Buy("ann")
	checkout := f.checkOut(o)
	checkout.payByCard()
	checkout.refund(3000, "succeeded")
	notifications := notificationsOf(checkout)
	paid, refunded := notifications[0], notifications[1]

	f.send(paid).Is("503")
	for _, status := range []int{http.StatusUnauthorized, http.StatusTooManyRequests, http.StatusInternalServerError} {
		f.stripe.beforeEachCall(func(*http.Request) int { return status })
		f.send(refunded).Is("503")
	}
	f.stripe.beforeEachCall(func(*http.Request) int { return 0 })
	f.deliver(notifications)
	f.Poll(o.ID).Has(`{"status": "confirmed", "payments": [{"status": "applied", "refunded_minor": 3000}]}`)
	f.checkAlerts()
}

func TestWebhooksNeedAValidAndRecentSignature(t *testing.T) {
	f := start(t)
	f.Open(1, rig.Window(600))
	o := f.Buy("ann")
	checkout := f.checkOut(o)
	checkout.payByCard()
	notification := notificationsOf(checkout)[0]
	now := time.Now()
	old := now.Add(-6 * time.Minute)
	right, wrong := sign(notification, fakeSigningSecret, now), sign(notification, "another secret", now)

	for name, header := range map[string]string{
		"none":           "",
		"another secret": fmt.Sprintf("t=%d,v1=%s", now.Unix(), wrong),
		"another body":   fmt.Sprintf("t=%d,v1=%s", now.Unix(), sign("{}", fakeSigningSecret, now)),
		"another time":   fmt.Sprintf("t=%d,v1=%s", now.Unix()+1, right),
		"another scheme": fmt.Sprintf("t=%d,v0=%s", now.Unix(), right),
		"too old":        fmt.Sprintf("t=%d,v1=%s", old.Unix(), sign(notification, fakeSigningSecret, old)),
	} {
		rig.Equal(t, name, f.example.Do("POST /stripe", notification, "Stripe-Signature: "+header).Outcome(), "401")
	}
	f.example.Do("POST /webhook", `{"events": [{"id": "unsigned"}]}`).Is("401")
	f.send("no JSON").Is("400")
	f.Poll(o.ID).Has(`{"status": "unpaid"}`)

	twoSecrets := fmt.Sprintf("Stripe-Signature: t=%d,v1=%s,v1=%s,v0=00", now.Unix(), wrong, right)
	f.example.Do("POST /stripe", notification, twoSecrets).Is("200")
	f.Poll(o.ID).Has(`{"status": "confirmed"}`)
}
