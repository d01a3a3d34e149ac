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

// checkoutLifetime is how long a Stripe checkout stays open. Stripe requires at least 30 minutes, and the extra minute
// allows for clock differences. The shop normally closes a checkout earlier, so this limit matters only if closing
// fails.
const checkoutLifetime = 31 * time.Minute

// redirectToCheckout opens a Stripe checkout for the order, and redirects the buyer's browser to it.
func (s *shop) redirectToCheckout(w http.ResponseWriter, r *http.Request) {
	if address, ok := s.checkoutFor(w, r, r.URL.Query().Get("order"), s.pages.Token(w, r)); ok {
		http.Redirect(w, r, address, http.StatusSeeOther)
	}
}

// serveCheckoutURL opens a Stripe checkout, and responds with the URL at which the buyer can pay. The caller is an app,
// which must send the buyer's token.
func (s *shop) serveCheckoutURL(w http.ResponseWriter, r *http.Request) {
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if address, ok := s.checkoutFor(w, r, r.PathValue("order"), token); ok {
		w.Header().Set("Content-Type", "application/json")
		// Ignore the error, because Encode fails only if the HTTP client has disconnected.
		_ = json.NewEncoder(w).Encode(map[string]string{"url": address})
	}
}

// checkoutFor opens a checkout for one of the buyer's orders, and returns the checkout's URL. On failure, checkoutFor
// writes an error response and returns false.
func (s *shop) checkoutFor(w http.ResponseWriter, r *http.Request, orderID, token string) (address string, ok bool) {
	// Read the order with the buyer's token, so that the door checks that the order belongs to this buyer.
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
		log.Println("could not open a checkout:", err)
		http.Error(w, "could not open the checkout; please try again", http.StatusServiceUnavailable)
	}
	return c.URL, err == nil
}

var errNothingToPay = &refusal{detail: "the order is not waiting for a payment", permanent: true}

// openCheckout creates a Stripe checkout for the order. It first closes the order's earlier checkouts, so that a buyer
// with two browser tabs cannot pay twice.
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

	// While the checkout was being created, the order may have expired, or been cancelled or paid. Doorbuster's webhook
	// event for that change may have arrived too early to close the new checkout. So read the order again, and close
	// the new checkout here if necessary.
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

		// Allow only cards, because a card payment completes immediately. A bank debit or a voucher would take longer
		// than the time that the buyer has to pay.
		"allowed_payment_method_types[0]": {"card"},

		"line_items[0][quantity]":                       {"1"},
		"line_items[0][price_data][currency]":           {strings.ToLower(o.Currency)},
		"line_items[0][price_data][unit_amount]":        {strconv.FormatInt(amount, 10)},
		"line_items[0][price_data][product_data][name]": {o.description()},
	}, nil
}

// closeCheckouts closes all open Stripe checkouts of the order. If a checkout has already been paid, closeCheckouts
// reports the payment to Doorbuster immediately, without waiting for Stripe's notification.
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

// Type "checkouts" stores, for each order, the IDs of the Stripe checkouts that may still be open. A real shop would
// store these IDs in its database.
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
