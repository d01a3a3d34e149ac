package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// stripeVersion pins the version of Stripe's API. Set the same version on your webhook endpoint at Stripe.
const stripeVersion = "2026-09-30.endive"

// orderKey is the metadata key under which a checkout stores the Doorbuster order ID. The shop avoids Stripe's field
// client_reference_id, because other checkouts in the same Stripe account may use that field for something else.
const orderKey = "doorbuster_order"

// stripe is a minimal client for Stripe's API. A real shop would use Stripe's SDK.
type stripe struct {
	client   *http.Client
	url, key string
}

// checkout is a Stripe Checkout Session.
type checkout struct {
	ID, URL, Status, Currency string
	Metadata                  map[string]string

	PaymentStatus string `json:"payment_status"`
	PaymentIntent string `json:"payment_intent"` // empty if there was nothing to pay
	Amount        int64  `json:"amount_total"`
	TotalDetails  struct {
		Discount int64 `json:"amount_discount"`
	} `json:"total_details"`
}

// orderID returns the ID of the checkout's Doorbuster order, or "" if the checkout is not for such an order.
func (c checkout) orderID() string { return c.Metadata[orderKey] }

// isPaid reports whether the checkout is complete and no money is outstanding. Both checks are needed: with a bank
// debit, Stripe marks a checkout as complete several days before the money arrives.
func (c checkout) isPaid() bool {
	return c.Status == "complete" && (c.PaymentStatus == "paid" || c.PaymentStatus == "no_payment_required")
}

type refund struct {
	ID, Status, Currency string
	Amount               int64
	PaymentIntent        string `json:"payment_intent"`
}

func (s stripe) createCheckout(ctx context.Context, form url.Values) (checkout, error) {
	var c checkout
	err := s.call(ctx, http.MethodPost, "/v1/checkout/sessions", form, &c)
	return c, err
}

// expireCheckout closes a checkout if it is still open, and returns the checkout's latest state.
func (s stripe) expireCheckout(ctx context.Context, id string) (checkout, error) {
	var c checkout
	path := "/v1/checkout/sessions/" + url.PathEscape(id)
	refused := s.call(ctx, http.MethodPost, path+"/expire", nil, &c)
	if !isPermanent(refused) {
		return c, refused
	}
	// Stripe refuses to expire a checkout that is already expired or complete. Stripe's error does not say which of
	// these two states the checkout is in, so read the checkout.
	if err := s.call(ctx, http.MethodGet, path, nil, &c); err != nil {
		return c, err
	}
	if c.Status == "open" {
		return c, fmt.Errorf("checkout %s is still open: %s", id, refused.Error())
	}
	return c, nil
}

// checkoutOf returns the checkout in which a payment was made. It returns the zero value if the payment did not come
// from a checkout.
func (s stripe) checkoutOf(ctx context.Context, paymentIntent string) (checkout, error) {
	if !strings.HasPrefix(paymentIntent, "pi_") {
		return checkout{}, nil
	}
	var list struct{ Data []checkout }
	path := "/v1/checkout/sessions?payment_intent=" + url.QueryEscape(paymentIntent)
	err := s.call(ctx, http.MethodGet, path, nil, &list)
	if err != nil || len(list.Data) == 0 {
		return checkout{}, err
	}
	return list.Data[0], nil
}

// refundRemaining refunds the part of a payment that has not been refunded yet. The request contains no amount, so
// Stripe calculates the remaining amount itself. A repeated request therefore cannot refund too much.
func (s stripe) refundRemaining(ctx context.Context, paymentIntent string) error {
	form := url.Values{"payment_intent": {paymentIntent}}
	err := s.call(ctx, http.MethodPost, "/v1/refunds", form, &refund{})
	if hasCode(err, "charge_already_refunded") {
		return nil
	}
	return err
}

func (s stripe) call(ctx context.Context, method, path string, form url.Values, answer any) error {
	request, err := http.NewRequestWithContext(ctx, method, s.url+path, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+s.key)
	request.Header.Set("Stripe-Version", stripeVersion)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		return json.NewDecoder(response.Body).Decode(answer)
	}

	var failure struct {
		Error struct{ Code, Message string }
	}
	if err := json.NewDecoder(response.Body).Decode(&failure); err != nil {
		return fmt.Errorf("reading Stripe's response with status %s: %w", response.Status, err)
	}
	status := response.StatusCode
	return &refusal{
		status: status,
		code:   failure.Error.Code,
		detail: fmt.Sprintf("Stripe refused the request for %s: %s", path, failure.Error.Message),
		permanent: status == http.StatusBadRequest || status == http.StatusPaymentRequired ||
			status == http.StatusNotFound,
	}
}
