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

// notification is one of Stripe's events. They come at least once, and in any order.
type notification struct {
	ID, Type string
	Data     struct{ Object json.RawMessage }
}

// handleNotification keeps no state. Every call to the door may be repeated, so on any
// doubt it answers 503, and Stripe sends the notice again for up to three days.
func (s *shop) handleNotification(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
	if err != nil || !isSignedByStripe(body, r.Header.Get("Stripe-Signature"), s.stripeSecret) {
		http.Error(w, "not signed by Stripe within the last five minutes", http.StatusUnauthorized)
		return
	}
	var n notification
	if err := json.Unmarshal(body, &n); err != nil {
		http.Error(w, "not a notice: "+err.Error(), http.StatusBadRequest)
		return
	}
	err = s.applyNotification(r.Context(), n)
	if isPermanent(err) {
		s.alert(fmt.Errorf("%s %s: %w", n.Type, n.ID, err))
	} else if err != nil {
		log.Printf("%s %s: %v", n.Type, n.ID, err)
		http.Error(w, "send it again", http.StatusServiceUnavailable)
	}
}

// applyNotification never cancels an order. A checkout that has expired or failed may not be the order's
// only one, and a refund does not say that the goods are back.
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

// reportPayment does nothing for a checkout that is not paid, or is none of ours.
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
		return nil // another notice follows
	}
	c, err := s.stripe.checkoutOf(ctx, r.PaymentIntent)
	if err != nil || c.orderID() == "" {
		return err
	}
	if r.Status != "succeeded" {
		// Even one that had succeeded, and has been reported, can fail later.
		const detail = "refund %s of order %s is %s, so the buyer has not got the money"
		return &refusal{detail: fmt.Sprintf(detail, r.ID, c.orderID(), r.Status), permanent: true}
	}
	// This notice may have overtaken that of its payment.
	if err := s.reportPayment(ctx, c); err != nil {
		return err
	}
	return s.door.report(ctx, c.orderID(), "refunds", newRefund{
		Reference:       r.PaymentIntent,
		Amount:          fromStripe(r.Amount, r.Currency),
		RefundReference: r.ID,
	})
}

// refundPayment has Stripe refund a payment that is due back. The refund's notice then reports it.
func (s *shop) refundPayment(ctx context.Context, orderID string, due payment) error {
	// The event may be old, and the money paid back in some other way.
	o, err := s.door.order(ctx, orderID)
	if err != nil {
		return err
	}
	isRefunded := func(p payment) bool { return p.Reference == due.Reference && p.Status == "refunded" }
	if slices.ContainsFunc(o.Payments, isRefunded) {
		return nil
	}
	if due.Amount == 0 { // it was all discount
		return s.door.report(ctx, orderID, "refunds", newRefund{Reference: due.Reference})
	}
	isApplied := func(p payment) bool { return p.Status == "applied" }
	if o.Status == "confirmed" && !slices.ContainsFunc(o.Payments, isApplied) {
		// Someone has refunded the other of two payments, and means to keep this one.
		detail := fmt.Sprintf("payment %s is due back, but is the last of a confirmed order", due.Reference)
		return &refusal{detail: detail, permanent: true}
	}
	c, err := s.stripe.checkoutOf(ctx, due.Reference)
	if err != nil {
		return err
	}
	if c.orderID() != orderID {
		detail := fmt.Sprintf("payment %s is due back, but no checkout of this order made it", due.Reference)
		return &refusal{detail: detail, permanent: true}
	}
	return s.stripe.refundRemaining(ctx, due.Reference)
}
