package shop_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stripe/stripe-go/v85"

	"doorbuster/cmd/doorbuster/pretend"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
	"doorbuster/test/visitor"
)

func TestABuyerHasOneCheckoutAndNobodyElseCanUseIt(t *testing.T) {
	f := start(t)
	_, secondURL := f.startProcess(f.Stores)
	f.Open(5, rig.InShop)
	ann, bob := f.signIn("ann@example.com"), f.signIn("bob@example.com")
	o := ann.order()
	page := "/orders/" + string(o.ID)
	rig.Contains(t, ann.get(page).Body, "1 × Size 42", "€4.95", "€104.95", "Prices include tax")
	foreign := []visitor.Page{bob.get(page), bob.post(page), bob.get(page + "?paid"), bob.get("/orders/x")}
	for _, refused := range foreign {
		rig.Equal(t, "the status for another buyer", refused.Status, http.StatusNotFound)
		rig.Equal(t, "the page names the item", strings.Contains(refused.Body, "Size 42"), false)
	}

	tabs := rig.AtOnce(4, func(i int) string {
		tab := *ann.Visitor
		tab.URL = []string{f.url, secondURL}[i%2]
		session, _ := tab.Checkout(t.Context(), o.ID)
		return session
	})
	session := ann.checkout(o)
	for _, seen := range tabs {
		rig.Equal(t, "a tab has another checkout", seen != "" && seen != session, false)
	}
	created := f.Stripe.Session(session)
	rig.Equal(t, "the amount", created.Amount, 10495)
	rig.Same(t, "the countries", created.Countries, []string{"DE", "AT"})
	ann.get(page + "?paid")
	f.Poll(o.ID).Has(`{"status": "unpaid"}`)

	f.Stripe.Pay(session, rig.Payer("card"))
	again, _ := ann.Checkout(t.Context(), o.ID)
	rig.Equal(t, "a checkout after the payment", again, "")
	f.Poll(o.ID).Has(`{"status": "confirmed", "payments": [{"status": "applied", "amount_minor": 10495}],
		"metadata": {"ship_name": "Payer with card", "ship_line1": "Road 1", "ship_postal_code": "01067",
		"ship_city": "Köln", "ship_country": "DE"}}`)
	rig.Contains(t, f.awaitMail(ann.Address, "Your order is confirmed").Text, "Paid in total: €104.95")
}

func TestAPaymentIsFoundWithoutANoticeAndWithoutTheBuyersReturn(t *testing.T) {
	f := start(t)
	f.Open(5, rig.InShop)
	ann, bob := f.signIn("ann@example.com"), f.signIn("bob@example.com")
	known, forgotten := ann.order(), bob.order()
	sessions := []string{ann.checkout(known), bob.checkout(forgotten)}
	// A restore from a backup can lose a checkout.
	f.Exec(`DELETE FROM shop_checkouts WHERE session = ?`, sessions[1])
	f.WipeRedis()
	for _, session := range slices.Backward(sessions) {
		f.Stripe.Pay(session, rig.Payer(session))
	}
	f.Await(known.ID, sale.Confirmed)
	f.Await(forgotten.ID, sale.Confirmed)
}

func TestANoticeNeedsStripesSignatureAndIsOnlyAHint(t *testing.T) {
	f := start(t)
	f.Open(5, rig.InShop)
	ann := f.signIn("ann@example.com")
	o := ann.order()
	session := ann.checkout(o)
	send := func(secret, body string, age time.Duration) rig.Reply {
		signed := stripe.GenerateTestSignedPayload(&stripe.UnsignedPayload{
			Payload: []byte(body), Secret: secret, Timestamp: time.Now().Add(-age),
		})
		return rig.Caller{T: t, URL: f.url}.Do("POST /stripe", body, "Stripe-Signature: "+signed.Header)
	}
	paid := `{"type": "checkout.session.completed", "data": {"object": {"id": "` + session +
		`", "payment_status": "paid"}}}`
	send("whsec_other", paid, 0).Is("401")
	send(pretend.WebhookSecret, paid, time.Hour).Is("401")
	send(pretend.WebhookSecret, `{"type": "refund.created", "data": {"object": {"payment_intent": null}}}`, 0).Is("200")
	send(pretend.WebhookSecret, paid, 0).Is("200")
	f.awaitIdle()
	f.Poll(o.ID).Has(`{"status": "unpaid", "payments": []}`)

	// Keep the shop from reading Stripe's list, so that only the notice can reveal the payment.
	f.Exec(`UPDATE shop_cursors SET started_ms = ? WHERE name = 'sessions'`, time.Now().Add(time.Hour).UnixMilli())
	f.sendNotices()
	f.Stripe.Pay(session, rig.Payer("card"))
	f.Await(o.ID, sale.Confirmed)
}

func TestACheckoutIsClosedWhenItsOrderEndsOrChanges(t *testing.T) {
	f := start(t)
	f.Open(
		5,
		rig.InShop,
		func(s *wire.NewSale) { s.Items = append(s.Items, wire.NewItem{SKU: "cap", Price: 2000, Stock: 1}) },
	)
	for address, action := range map[string][2]string{
		"ann@example.com": {"cancel", ""},
		"bob@example.com": {"payments", `{"reference": "cash"}`},
		"cat@example.com": {"change", `{"lines": [{"sku": "cap"}], "version": 2}`},
	} {
		b := f.signIn(address)
		o := b.order()
		session := b.checkout(o)
		f.Act(o.ID, action[0], action[1]).Is("200")
		rig.Eventually(
			t,
			"the checkout is closed",
			func() bool { return f.Stripe.Session(session).Status == "expired" },
		)
		if action[0] == "change" {
			rig.Equal(t, "the new amount", f.Stripe.Session(b.checkout(o)).Amount, 2495)
		}
	}
}

func TestASecondAccountWithTheSameCardIsRefundedAndItsAddressIsNotShipped(t *testing.T) {
	f := start(t)
	f.paidOrder()
	bob := f.signIn("bob@example.com")
	o := bob.order()
	f.awaitRefunded(o, bob.pay(o, "ann's card"), 10495)
	rig.Equal(t, "the metadata", f.Poll(o.ID).Has(`{"status": "unpaid"}`).Order().Metadata, "")
	rig.Contains(t, f.awaitMail(bob.Address, "Your payment was refunded").Text,
		"€104.95", "reached the sale's limit", "still reserved")
	rig.Contains(t, bob.get("/orders/"+string(o.ID)).Body, "reached the sale", "Continue to payment")

	bob.pay(o, "bob's card")
	confirmed := bob.get("/orders/" + string(o.ID)).Body
	rig.Contains(t, confirmed, "Shipping</dt><dd>€4.95", "Paid in total</dt><dd>€104.95", "could not accept, refunded")
	rig.Equal(t, "the page still warns", strings.Contains(confirmed, "reached the sale"), false)
	f.Poll(o.ID).Has(`{"status": "confirmed", "metadata": {"ship_name": "Payer with bob's card"}}`)
	rig.Equal(t, "the audit", f.Audit(), "")
}

func TestAPartIsRefundedOnceEvenIfStripesRepliesAreLost(t *testing.T) {
	f := start(t)
	o, session := f.paidOrder()
	f.startProcess(f.Stores)
	f.LostReplies.Store(2)
	f.Act(o.ID, "cancel", `{"even_if_confirmed": true, "keep_minor": 8495}`).Is("200")
	f.awaitRefunded(o, session, 2000)
	rig.Equal(t, "refunds", len(f.Stripe.Session(session).Refunds), 1)
}

func TestAChangedOrderGetsARefundOrASecondCheckout(t *testing.T) {
	f := start(t)
	o, session := f.paidOrder(func(s *wire.NewSale) {
		s.Items = append(
			s.Items,
			wire.NewItem{SKU: "cap", Price: 8000, Stock: 1},
			wire.NewItem{SKU: "boot", Price: 9000, Stock: 1},
		)
	})
	change := func(sku string) {
		version := f.Poll(o.ID).Order().Version
		f.Act(o.ID, "change", fmt.Sprintf(`{"lines": [{"sku": %q}], "version": %d}`, sku, version)).
			Is("200")
	}
	ann := f.signIn(o.Buyer)
	change("cap")
	f.awaitRefunded(o, session, 2000)
	rig.Contains(t, ann.get("/orders/"+string(o.ID)).Body, "Shipping</dt><dd>€4.95")
	change("boot")
	rig.Contains(t, ann.get("/orders/"+string(o.ID)).Body, "Shipping</dt><dd>€4.95", "Left to pay")
	topUp := f.Stripe.Session(ann.pay(o, "ann's card"))
	rig.Equal(t, "the second amount", topUp.Amount, 1000)
	f.Poll(o.ID).Has(`{"status": "confirmed", "balance_minor": 0, "metadata": {"ship_line1": "Road 1"}}`)
}

func TestRefundsInStripesDashboardAreRecordedAndAFullRefundCancelsTheOrder(t *testing.T) {
	f := start(t)
	o, session := f.paidOrder()
	f.Stripe.RefundInDashboard(session, 495)
	f.awaitRefunded(o, session, 495)
	f.Poll(o.ID).Has(`{"status": "confirmed"}`)
	rig.Contains(t, f.signIn(o.Buyer).get("/orders/"+string(o.ID)).Body,
		"Shipping</dt><dd>€4.95", "Paid in total</dt><dd>€104.95", "Refunded</dt><dd>€4.95")

	f.sendNotices()
	f.Stripe.RefundInDashboard(session, 10000)
	f.awaitRefunded(o, session, 10495)
	f.Poll(o.ID).Has(`{"status": "cancelled"}`)
	rig.Equal(t, "the units on sale", f.Available(), 4)
	rig.Equal(t, "refunds", len(f.Stripe.Session(session).Refunds), 2)
}

func TestAPendingRefundIsNotRepeatedAndAFailedRefundIsReported(t *testing.T) {
	f := start(t)
	o, session := f.paidOrder()
	f.Stripe.SetRefundStatus("pending")
	f.Act(o.ID, "cancel", `{"even_if_confirmed": true, "keep_minor": 8495}`).Is("200")
	rig.Eventually(t, "the refund is pending", func() bool { return f.Stripe.Session(session).Refunded() == 2000 })
	f.awaitIdle()
	f.Stripe.SetRefundStatus("failed")
	rig.Eventually(t, "the refund has failed", func() bool { return f.backlog("failed_jobs", "refunds") == 1 })
	f.Poll(o.ID).Has(`{"payments": [{"due_minor": 2000, "refunded_minor": 0}]}`)
	rig.Equal(t, "refunds", len(f.Stripe.Session(session).Refunds), 1)
	rig.Eventually(t, "the web UI shows the failure", func() bool {
		return strings.Contains(f.queuePage("refunds", "archived_tasks"), "for the order "+string(o.ID))
	})
	rig.Equal(t, "mails about a refund", len(f.MailsTo(o.Buyer, "was refunded")), 0)
}

func TestARefundThatFailsLaterIsReportedWithoutANotice(t *testing.T) {
	f := start(t)
	o, session := f.paidOrder()
	f.Act(o.ID, "cancel", `{"even_if_confirmed": true}`).Is("200")
	f.awaitRefunded(o, session, 10495)
	rig.Eventually(t, "the shop has seen the refund in Stripe's list", func() bool {
		return f.Count(`SELECT COUNT(*) FROM shop_jobs WHERE kind = 'refund-seen' AND state = 'done'`) == 1
	})
	f.awaitIdle()
	f.Stripe.SetRefundStatus("failed")
	f.Exec(`UPDATE shop_jobs SET due_ms = due_ms - ? WHERE kind = 'refund'`, time.Hour.Milliseconds())
	rig.Eventually(t, "the refund has failed", func() bool { return f.backlog("failed_jobs", "refunds") == 1 })
}

func TestAnOrderIsCancelledIfTheDatabaseHasForgottenItsRefund(t *testing.T) {
	f := start(t)
	o, session := f.paidOrder()
	// After a restore, Stripe has one of the shop's refunds, but the order is confirmed again.
	form := "amount=10495&metadata[doorbuster_shop]=x&payment_intent=" + f.Poll(o.ID).Order().Payments[0].Reference
	rig.Caller{T: t, URL: f.StripeURL, Bearer: pretend.StripeKey}.
		Do("POST /v1/refunds", form, "Content-Type: application/x-www-form-urlencoded").Is("200")
	f.awaitRefunded(o, session, 10495)
	f.Poll(o.ID).Has(`{"status": "cancelled"}`)
}

func TestWhileStripeFailsTheBuyerIsToldAndLosesNothing(t *testing.T) {
	f := start(t)
	f.Open(5, rig.InShop)
	ann := f.signIn("ann@example.com")
	o := ann.order()
	for _, status := range []int64{http.StatusTooManyRequests, http.StatusInternalServerError} {
		f.StripeStatus.Store(status)
		_, page := ann.Checkout(t.Context(), o.ID)
		rig.Contains(t, ann.get(page.Location).Body, "we will keep trying", "data-retries")
	}
	rig.Eventually(t, "the order is extended", func() bool { return f.Poll(o.ID).Order().PayBy > o.PayBy })

	f.StripeStatus.Store(0)
	session := ann.checkout(o)
	f.StripeStatus.Store(http.StatusServiceUnavailable)
	f.Stripe.Pay(session, rig.Payer("card"))
	returned := ann.get("/orders/" + string(o.ID) + "?paid").Body
	rig.Contains(t, returned, "Please do not pay again", "data-reloads")
	rig.Equal(t, "the page offers to pay", strings.Contains(returned, "Continue to payment"), false)

	// The order ends before the shop learns of the payment.
	f.Act(o.ID, "cancel", "").Is("200")
	rig.Eventually(t, "a job waits for Stripe", func() bool { return f.backlog("waiting_jobs", "checkouts") > 0 })
	f.StripeStatus.Store(0)
	f.awaitRefunded(o, session, 10495)
}

func TestOnlyAPaymentThatADeletedSaleNeverGotIsRefunded(t *testing.T) {
	f := start(t)
	_, kept := f.paidOrder()
	bob := f.signIn("bob@example.com")
	lost := bob.checkout(bob.order())
	f.StripeStatus.Store(http.StatusServiceUnavailable)
	f.Admin.Do("POST /v1/sales/kicks/cancellations", `{"buyers": ["bob@example.com"]}`).Is("200")
	f.EndAndClose()
	f.Admin.Do("DELETE /v1/sales/kicks?confirm=kicks", "").Is("204")
	f.Stripe.Pay(lost, rig.Payer("bob's card"))
	f.StripeStatus.Store(0)
	f.sendNotices()
	f.Stripe.RefundInDashboard(kept, 100)

	rig.Eventually(t, "bob is refunded", func() bool { return f.Stripe.Session(lost).Refunded() == 10495 })
	rig.Eventually(t, "both refund jobs have run", func() bool {
		const resting = `SELECT COUNT(*) FROM shop_jobs WHERE kind = 'refund' AND (state = 'done' OR since_ms > ?)`
		return f.Count(resting, time.Now().UnixMilli()) == 2
	})
	rig.Equal(t, "ann's refund", f.Stripe.Session(kept).Refunded(), 100)
}

func TestAmountsAreConvertedAndAFreeOrderNeedsNoMoney(t *testing.T) {
	f := start(t)
	for _, c := range []struct {
		currency        string
		minor, atStripe int64
	}{{"JPY", 5000, 5000}, {"ISK", 5000, 500_000}, {"MGA", 500_000, 5000}, {"EUR", 0, 0}, {"CHF", 1, -1}} {
		slug := strings.ToLower(c.currency)
		f.Open(1, rig.InShop, rig.Named(slug), func(s *wire.NewSale) {
			s.Currency, s.Items[0].Price, s.Shop = c.currency, c.minor, &wire.Shop{}
		})
		b := f.signIn(slug + "@example.com")
		o := f.Recorded(b.door().Order(slug, "key", `{"sku": "shoe"}`))
		if c.atStripe < 0 {
			rig.Contains(t, b.get(b.post("/orders/"+string(o.ID)).Location).Body, "cannot take this payment")
			continue
		}
		session := b.pay(o, "card")
		rig.Equal(t, "charged in "+c.currency, f.Stripe.Session(session).Amount, c.atStripe)
		f.Poll(o.ID).Has(fmt.Sprintf(`{"status": "confirmed", "payments": [{"amount_minor": %d}]}`, c.minor))
		f.Act(o.ID, "cancel", `{"even_if_confirmed": true}`).Is("200")
		rig.Eventually(
			t,
			"it is refunded",
			func() bool { return f.Poll(o.ID).Order().Payments[0].Status == sale.Refunded },
		)
		rig.Equal(t, "refunded in "+c.currency, f.Stripe.Session(session).Refunded(), c.atStripe)
	}
}
