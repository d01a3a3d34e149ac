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

// permutations returns every order of the numbers below n.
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

// story is what happens at Stripe to one order of 100.00.
type story struct {
	name    string
	notices int
	happen  func(checkOut func() tab) []tab
	want    string
}

var stories = []story{
	{
		name:    "one checkout is abandoned and another paid",
		notices: 3,
		happen: func(checkOut func() tab) []tab {
			first, second := checkOut(), checkOut()
			second.startDebit()
			second.debitSucceeds()
			return []tab{first, second}
		},
		want: `{"status": "confirmed", "payments": [{"status": "applied", "amount_minor": 10000}]}`,
	},
	{
		name:    "a debit fails and a card pays",
		notices: 3,
		happen: func(checkOut func() tab) []tab {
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
		name:    "one checkout is abandoned and a debit fails",
		notices: 3,
		happen: func(checkOut func() tab) []tab {
			first, second := checkOut(), checkOut()
			second.startDebit()
			second.debitFails()
			return []tab{first, second}
		},
		want: `{"status": "unpaid", "payments": []}`,
	},
	{
		name:    "a lost parcel is refunded in full",
		notices: 4,
		happen: func(checkOut func() tab) []tab {
			only := checkOut()
			only.payByCard()
			only.refund(10000, "pending", "succeeded")
			return []tab{only}
		},
		want: `{"status": "confirmed", "payments": [{"status": "refunded", "refunded_minor": 10000}]}`,
	},
	{
		name:    "a discounted payment has two equal part refunds",
		notices: 5,
		happen: func(checkOut func() tab) []tab {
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
		name:    "a coupon leaves nothing to pay",
		notices: 2,
		happen: func(checkOut func() tab) []tab {
			first, second := checkOut(), checkOut()
			second.complete("no_payment_required", 10000)
			return []tab{first, second}
		},
		want: `{"status": "confirmed", "payments": [{"amount_minor": 0, "discount_minor": 10000}]}`,
	},
}

func TestNoticesInEveryOrderAndRepeatedLeadToTheSameOrder(t *testing.T) {
	t.Parallel()
	for _, story := range stories {
		t.Run(story.name, func(t *testing.T) {
			s := start(t)
			sequences := permutations(story.notices)
			s.Open(int64(len(sequences)), rig.Window(600))
			for _, sequence := range sequences {
				o := s.Buy(fmt.Sprint("buyer ", sequence))
				notices := noticesOf(story.happen(func() tab { return s.checkOut(o) })...)
				rig.Equal(t, "notices", len(notices), story.notices)
				shuffled := wire.Each(sequence, func(i int) string { return notices[i] })

				s.deliver(shuffled)
				version := s.Poll(o.ID).Has(story.want).Order().Version
				s.deliver(shuffled)
				rig.Equal(t, "the version after the repeats", s.Poll(o.ID).Order().Version, version)
			}
			s.caughtUp()
			rig.Equal(t, "units back on sale", s.Available(), 0)
			rig.Equal(t, "the audit", s.Audit(), "")
			s.alerted()
		})
	}
}

func TestOfTwoPaidCheckoutsOneIsPaidBack(t *testing.T) {
	s := start(t)
	s.Open(6, rig.Window(600))
	tabs := map[sale.OrderID][]tab{}
	for _, sequence := range permutations(3) {
		o := s.Buy(fmt.Sprint("buyer ", sequence))
		debit := s.checkOut(o)
		debit.startDebit()
		card := s.checkOut(o)
		card.payByCard()
		debit.debitSucceeds()
		notices := noticesOf(debit, card)
		s.deliver(wire.Each(sequence, func(i int) string { return notices[i] }))
		tabs[o.ID] = []tab{debit, card}
	}
	s.caughtUp()
	for id, both := range tabs {
		rig.Equal(t, "paid back", both[0].state().refunded+both[1].state().refunded, 10000)
		s.deliver(noticesOf(both...))
		s.Poll(id).Has(`{"status": "confirmed", "payments": [{"status": "applied"}, {"status": "refunded"}]}`)
	}
	s.alerted()
}

func TestOfTwoPaidCheckoutsOneIsKeptIfStaffHaveRefundedTheOther(t *testing.T) {
	s := start(t)
	s.Open(1, rig.Window(600))
	o := s.Buy("ann")
	debit := s.checkOut(o)
	debit.startDebit()
	card := s.checkOut(o)
	card.payByCard()
	debit.debitSucceeds()
	debit.refund(10000, "succeeded")
	notices := noticesOf(debit)
	s.deliver(notices[2:]) // the refund's
	s.deliver(noticesOf(card))
	s.caughtUp()
	rig.Equal(t, "paid back to the card", card.state().refunded, 0)
	s.alerted("the last of a confirmed order")
}

func TestADebitThatComesAfterItsUnitWasSoldIsPaidBack(t *testing.T) {
	s := start(t)
	s.Open(1, rig.Window(1), func(n *wire.NewSale) { n.PaymentGrace = new(int64(600)) })
	o := s.Buy("ann")
	checkout := s.checkOut(o)
	checkout.startDebit()
	s.deliver(noticesOf(checkout))
	s.Change(`{"payment_grace_seconds": 0, "payment_window_seconds": 600}`).Is("200")
	s.Await(o.ID, sale.Expired)
	s.Buy("bob")

	checkout.debitSucceeds()
	s.deliver(noticesOf(checkout))
	s.caughtUp()
	s.deliver(noticesOf(checkout))
	s.Poll(o.ID).Has(`{"status": "expired", "payments": [{"status": "refunded", "reason": "late"}]}`)
	s.alerted()
}

func TestCancellingReturnsTheUnitAndPaysBackWhatIsLeft(t *testing.T) {
	for name, c := range map[string]struct {
		discount, refunded int64
		isReported         bool
	}{
		"after a part refund":                         {refunded: 3000, isReported: true},
		"after a full refund":                         {refunded: 10000, isReported: true},
		"after a full refund whose notice is to come": {refunded: 10000},
		"after a full discount":                       {discount: 10000},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			s.Open(1, rig.Window(600))
			o := s.Buy("ann")
			checkout := s.checkOut(o)
			checkout.complete("paid", c.discount)
			s.deliver(noticesOf(checkout))
			if c.refunded > 0 {
				checkout.refund(c.refunded, "succeeded")
			}
			if c.isReported {
				s.deliver(noticesOf(checkout))
			}
			rig.Equal(t, "available before", s.Available(), 0)

			s.Act(o.ID, "cancel", `{"even_if_confirmed": true}`).Is("200")
			s.caughtUp()
			s.deliver(noticesOf(checkout))
			rig.Equal(t, "available after", s.Available(), 1)
			rig.Equal(t, "paid back", checkout.state().refunded, 10000-c.discount)
			s.Poll(o.ID).Has(`{"status": "cancelled", "payments": [{"status": "refunded"}]}`)
			s.alerted()
		})
	}
}

func TestARefundThatFailsIsLeftToAPerson(t *testing.T) {
	s := start(t)
	s.Open(1, rig.Window(600))
	o := s.Buy("ann")
	checkout := s.checkOut(o)
	checkout.payByCard()
	checkout.refund(10000, "pending", "failed")
	s.deliver(noticesOf(checkout))
	s.Poll(o.ID).Has(`{"payments": [{"status": "applied"}]}`)
	s.alerted(string(o.ID) + " is failed")
}

func TestNoticesThatAreNoneOfOursAreAcknowledged(t *testing.T) {
	s := start(t)
	s.Open(1, rig.Window(600))
	o := s.Buy("ann")
	s.checkOut(o)
	other := s.stripe.foreignTab(t, object{"cart": "7"})
	other.payByCard()
	other.refund(100, "succeeded", "failed")
	s.deliver(noticesOf(other))
	s.deliver([]string{
		`{"type": "refund.created", "data": {"object": {"status": "succeeded", "payment_intent": null}}}`,
		`{"type": "refund.created", "data": {"object": {"status": "succeeded", "payment_intent": "pi_invoice"}}}`,
		`{"type": "customer.created", "data": {"object": {"id": "cus_1"}}}`,
	})
	s.alerted()

	// Another installation may share the account at Stripe.
	unknown := []string{
		string(sale.NewOrderID(rig.Slug, "bob", "key")),
		string(sale.NewOrderID("elsewhere", "bob", "key")),
		"no id",
	}
	for _, id := range unknown {
		stray := s.stripe.foreignTab(t, object{"doorbuster_order": id})
		stray.payByCard()
		s.deliver(noticesOf(stray))
	}
	s.alerted(unknown[0], unknown[1], "no%20id")
	s.Poll(o.ID).Has(`{"status": "unpaid", "payments": []}`)
}

func TestAReferenceIsUniqueOnlyWithinItsOrder(t *testing.T) {
	s := start(t)
	s.Open(2, rig.Window(600))
	first, second := s.Buy("ann"), s.Buy("ann")
	checkout := s.checkOut(first)
	checkout.payByCard()
	s.deliver(noticesOf(checkout))
	s.Pay(second.ID, checkout.state().paymentIntent).Is("200").Has(`{"order": {"status": "confirmed"}}`)

	// To refund the whole charge would also take back the first order's money.
	s.Act(second.ID, "cancel", `{"even_if_confirmed": true}`).Is("200")
	s.caughtUp()
	rig.Equal(t, "paid back", checkout.state().refunded, 0)
	s.alerted("no checkout of this order made it")
}

func TestANoticeIsAskedForAgainWhileItsOutcomeIsUnknown(t *testing.T) {
	s := startVia(t, losingFirstPost(t, new(atomic.Int64)))
	s.Open(1, rig.Window(600))
	o := s.Buy("ann")
	checkout := s.checkOut(o)
	checkout.payByCard()
	checkout.refund(3000, "succeeded")
	notices := noticesOf(checkout)
	paid, refunded := notices[0], notices[1]

	s.send(paid).Is("503")
	for _, status := range []int{http.StatusUnauthorized, http.StatusTooManyRequests, http.StatusInternalServerError} {
		s.stripe.beforeEachCall(func(*http.Request) int { return status })
		s.send(refunded).Is("503")
	}
	s.stripe.beforeEachCall(func(*http.Request) int { return 0 })
	s.deliver(notices)
	s.Poll(o.ID).Has(`{"status": "confirmed", "payments": [{"status": "applied", "refunded_minor": 3000}]}`)
	s.alerted()
}

func TestOnlyWhatIsFreshlySignedIsTaken(t *testing.T) {
	s := start(t)
	s.Open(1, rig.Window(600))
	o := s.Buy("ann")
	checkout := s.checkOut(o)
	checkout.payByCard()
	notice := noticesOf(checkout)[0]
	now := time.Now()
	old := now.Add(-6 * time.Minute)
	right, wrong := sign(notice, standInSecret, now), sign(notice, "another secret", now)

	for name, header := range map[string]string{
		"none":           "",
		"another secret": fmt.Sprintf("t=%d,v1=%s", now.Unix(), wrong),
		"another body":   fmt.Sprintf("t=%d,v1=%s", now.Unix(), sign("{}", standInSecret, now)),
		"another time":   fmt.Sprintf("t=%d,v1=%s", now.Unix()+1, right),
		"another scheme": fmt.Sprintf("t=%d,v0=%s", now.Unix(), right),
		"too old":        fmt.Sprintf("t=%d,v1=%s", old.Unix(), sign(notice, standInSecret, old)),
	} {
		rig.Equal(t, name, s.example.Do("POST /stripe", notice, "Stripe-Signature: "+header).Outcome(), "401")
	}
	s.example.Do("POST /webhook", `{"events": [{"id": "unsigned"}]}`).Is("401")
	s.send("no JSON").Is("400")
	s.Poll(o.ID).Has(`{"status": "unpaid"}`)

	twoSecrets := fmt.Sprintf("Stripe-Signature: t=%d,v1=%s,v1=%s,v0=00", now.Unix(), wrong, right)
	s.example.Do("POST /stripe", notice, twoSecrets).Is("200")
	s.Poll(o.ID).Has(`{"status": "confirmed"}`)
}
