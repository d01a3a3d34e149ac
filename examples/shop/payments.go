package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"slices"
)

// notification is a webhook event from Stripe. Stripe may send a notification more than once, and in any order.
type notification struct {
	ID, Type string
	Data     struct{ Object json.RawMessage }
}

// handleNotification is the endpoint for Stripe's webhook. Duplicate notifications need no special handling, because
// repeated calls to the door are harmless. If an error may be temporary, the endpoint responds with 503. Stripe then
// retries for up to three days.
func (s *shop) handleNotification(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
	if err != nil || !isSignedByStripe(body, r.Header.Get("Stripe-Signature"), s.stripeSecret) {
		http.Error(w, "the Stripe signature is invalid or older than five minutes", http.StatusUnauthorized)
		return
	}
	var n notification
	if err := json.Unmarshal(body, &n); err != nil {
		http.Error(w, "the body is not a Stripe notification: "+err.Error(), http.StatusBadRequest)
		return
	}
	err = s.applyNotification(r.Context(), n)
	if isPermanent(err) {
		s.alert(fmt.Errorf("%s %s: %w", n.Type, n.ID, err))
	} else if err != nil {
		log.Printf("%s %s: %v", n.Type, n.ID, err)
		http.Error(w, "temporary error; send the notification again", http.StatusServiceUnavailable)
	}
}

// applyNotification tells Doorbuster about the payment or refund in a Stripe notification. An expired or failed
// checkout does not cancel the order, because the buyer may still pay in another checkout. A refund does not cancel the
// order either, because the buyer may still have the goods.
func (s *shop) applyNotification(ctx context.Context, n notification) error {
	switch n.Type {
	case "checkout.session.completed", "checkout.session.async_payment_succeeded":
		var c checkout
		if err := json.Unmarshal(n.Data.Object, &c); err != nil {
			return err
		}
		return s.reportPayment(ctx, c)
	case "refund.created", "refund.updated", "refund.failed":
		var r refund
		if err := json.Unmarshal(n.Data.Object, &r); err != nil {
			return err
		}
		return s.reportRefund(ctx, r)
	}
	return nil
}

// reportPayment reports a checkout's payment to Doorbuster. It does nothing if the checkout is not paid, or is not for
// a Doorbuster order.
func (s *shop) reportPayment(ctx context.Context, c checkout) error {
	if c.orderID() == "" || !c.isPaid() {
		return nil
	}
	return s.door.report(ctx, c.orderID(), "payments", newPayment{
		Reference: cmp.Or(c.PaymentIntent, c.ID),
		Amount:    fromStripe(c.Amount, c.Currency),
		Discount:  fromStripe(c.TotalDetails.Discount, c.Currency),
	})
}

func (s *shop) reportRefund(ctx context.Context, r refund) error {
	if r.Status == "pending" || r.Status == "requires_action" {
		return nil // Stripe sends another notification when the refund's status changes
	}
	c, err := s.stripe.checkoutOf(ctx, r.PaymentIntent)
	if err != nil || c.orderID() == "" {
		return err
	}
	if r.Status != "succeeded" {
		// A refund can first succeed at Stripe and fail later. In that case, Doorbuster may already list the payment as
		// refunded, although the buyer did not get the money. The shop's staff must solve this by hand.
		const detail = "refund %s of order %s has the status %s, so the buyer has not received the money"
		return &refusal{detail: fmt.Sprintf(detail, r.ID, c.orderID(), r.Status), permanent: true}
	}
	// Report the payment first, because the refund's notification may arrive before the payment's notification.
	if err := s.reportPayment(ctx, c); err != nil {
		return err
	}
	return s.door.report(ctx, c.orderID(), "refunds", newRefund{
		Reference:       r.PaymentIntent,
		Amount:          fromStripe(r.Amount, r.Currency),
		RefundReference: r.ID,
	})
}

// refundPayment asks Stripe to refund a payment that has the status refund_due. The shop reports the refund to
// Doorbuster later, when Stripe's notification about the refund arrives.
func (s *shop) refundPayment(ctx context.Context, orderID string, due payment) error {
	// Read the order again, because the payment may have been refunded after Doorbuster created the webhook event.
	o, err := s.door.order(ctx, orderID)
	if err != nil {
		return err
	}
	isRefunded := func(p payment) bool { return p.Reference == due.Reference && p.Status == "refunded" }
	if slices.ContainsFunc(o.Payments, isRefunded) {
		return nil
	}
	if due.Amount == 0 { // a discount covered the whole price, so Stripe has nothing to refund
		return s.door.report(ctx, orderID, "refunds", newRefund{Reference: due.Reference})
	}
	isApplied := func(p payment) bool { return p.Status == "applied" }
	if o.Status == "confirmed" && !slices.ContainsFunc(o.Payments, isApplied) {
		// The buyer paid twice, and staff have already refunded the other payment. Refunding this payment too would
		// leave the confirmed order with no payment.
		detail := fmt.Sprintf("payment %s is marked refund_due, but the shop did not refund it "+
			"because it is the only payment left for a confirmed order", due.Reference)
		return &refusal{detail: detail, permanent: true}
	}
	c, err := s.stripe.checkoutOf(ctx, due.Reference)
	if err != nil {
		return err
	}
	if c.orderID() != orderID {
		detail := fmt.Sprintf("payment %s is marked refund_due, but the shop did not refund it "+
			"because it does not come from a Stripe checkout for this order", due.Reference)
		return &refusal{detail: detail, permanent: true}
	}
	return s.stripe.refundRemaining(ctx, due.Reference)
}
