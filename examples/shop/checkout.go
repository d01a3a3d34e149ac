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

// redirectToCheckout takes a buyer from the storefront to Stripe.
func (s *shop) redirectToCheckout(w http.ResponseWriter, r *http.Request) {
	if address, ok := s.checkoutFor(w, r, r.URL.Query().Get("order"), s.pages.Token(w, r)); ok {
		http.Redirect(w, r, address, http.StatusSeeOther)
	}
}

// serveCheckoutURL answers an app, which sends the buyer's token, with the address at which to pay.
func (s *shop) serveCheckoutURL(w http.ResponseWriter, r *http.Request) {
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if address, ok := s.checkoutFor(w, r, r.PathValue("order"), token); ok {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]string{"url": address}) // it fails only when the app has gone
	}
}

// checkoutFor opens a checkout for one of the buyer's orders, or else answers why not.
func (s *shop) checkoutFor(w http.ResponseWriter, r *http.Request, orderID, token string) (address string, ok bool) {
	// With the buyer's own token, the door shows no other buyer's order.
	asBuyer := s.door
	asBuyer.bearer = token
	o, err := asBuyer.order(r.Context(), orderID)
	if refused, ok := errors.AsType[*refusal](err); ok {
		http.Error(w, refused.detail, refused.status)
		return "", false
	}
	var c checkout
	if err == nil {
		c, err = s.openCheckout(r.Context(), o)
	}
	switch {
	case isPermanent(err):
		http.Error(w, err.Error(), http.StatusConflict)
	case err != nil:
		log.Println("opening a checkout:", err)
		http.Error(w, "try again", http.StatusServiceUnavailable)
	}
	return c.URL, err == nil
}

var errNothingToPay = &refusal{detail: "the order does not await a payment", permanent: true}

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
