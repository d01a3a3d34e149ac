package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// checkoutLifetime is the least that Stripe allows, and a minute for clocks that differ.
// It only ends a checkout that the shop has failed to close.
const checkoutLifetime = 31 * time.Minute

// checkOut answers a buyer, who sends the token that the door takes, with the address at which to pay.
func (s *shop) checkOut(w http.ResponseWriter, r *http.Request) {
	// With the buyer's own token, the door shows no other buyer's order.
	asBuyer := s.door
	asBuyer.bearer = strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	o, err := asBuyer.order(r.Context(), r.PathValue("order"))
	if refused, ok := errors.AsType[*refusal](err); ok {
		http.Error(w, refused.detail, refused.status)
		return
	}
	var c checkout
	if err == nil {
		c, err = s.openCheckout(r.Context(), o)
	}
	switch {
	case isFinal(err):
		http.Error(w, err.Error(), http.StatusConflict)
	case err != nil:
		log.Println("opening a checkout:", err)
		http.Error(w, "try again", http.StatusServiceUnavailable)
	default:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]string{"url": c.URL}) // it fails only when the browser has gone
	}
}

var errNothingToPay = &refusal{detail: "the order does not await a payment", final: true}

// openCheckout replaces the order's earlier checkouts, so that a buyer with two tabs does not pay in both.
func (s *shop) openCheckout(ctx context.Context, o order) (checkout, error) {
	if !o.awaitsPayment() {
		return checkout{}, errNothingToPay
	}
	form, err := s.checkoutForm(o)
	if err != nil {
		return checkout{}, err
	}
	if err := s.closeCheckouts(ctx, o.ID); err != nil {
		return checkout{}, err
	}
	c, err := s.stripe.createCheckout(ctx, form)
	if err != nil {
		return checkout{}, err
	}
	s.checkouts.add(o.ID, c.ID)

	// The order may have ended meanwhile, with an event that came too early to close this checkout.
	o, err = s.door.order(ctx, o.ID)
	if err != nil {
		return checkout{}, err
	}
	if !o.awaitsPayment() {
		return checkout{}, errors.Join(errNothingToPay, s.closeCheckouts(ctx, o.ID))
	}
	return c, nil
}

func (s *shop) checkoutForm(o order) (url.Values, error) {
	amount, err := toStripe(o.leftToPay(), o.Currency)
	if err != nil {
		return nil, err
	}
	expiresAt := time.Now().Add(checkoutLifetime)
	return url.Values{
		"mode":                       {"payment"},
		"success_url":                {s.origin},
		"expires_at":                 {strconv.FormatInt(expiresAt.Unix(), 10)},
		"metadata[" + orderKey + "]": {o.ID},
		"allow_promotion_codes":      {"true"},

		// A card pays at once. A bank debit or a voucher would outlast the payment window.
		"allowed_payment_method_types[0]": {"card"},

		"line_items[0][quantity]":                       {"1"},
		"line_items[0][price_data][currency]":           {strings.ToLower(o.Currency)},
		"line_items[0][price_data][unit_amount]":        {strconv.FormatInt(amount, 10)},
		"line_items[0][price_data][product_data][name]": {o.description()},
	}, nil
}

// closeCheckouts leaves the order with no checkout at which to pay. If one turns out to have been paid,
// it reports that at once, and does not wait for Stripe's notice.
func (s *shop) closeCheckouts(ctx context.Context, orderID string) error {
	for _, id := range s.checkouts.of(orderID) {
		c, err := s.stripe.expireCheckout(ctx, id)
		if err != nil {
			return err
		}
		if err := s.reportPayment(ctx, c); err != nil {
			return err
		}
		s.checkouts.remove(orderID, id)
	}
	return nil
}

// checkouts has the ids of each order's checkouts that may be open. A real shop keeps them in its database.
type checkouts struct {
	mu      sync.Mutex
	byOrder map[string][]string
}

func (c *checkouts) add(orderID, id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byOrder[orderID] = append(c.byOrder[orderID], id)
}

func (c *checkouts) of(orderID string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.byOrder[orderID])
}

func (c *checkouts) remove(orderID, id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byOrder[orderID] = slices.DeleteFunc(c.byOrder[orderID], func(other string) bool { return other == id })
	if len(c.byOrder[orderID]) == 0 {
		delete(c.byOrder, orderID)
	}
}
