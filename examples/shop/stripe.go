package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// stripeVersion fixes the parameters and answers. Give the webhook endpoint at Stripe the same version.
const stripeVersion = "2026-09-30.endive"

// orderKey names the order in a checkout's metadata. client_reference_id would not do:
// the account's other checkouts have their own use for it.
const orderKey = "doorbuster_order"

// stripe makes the few calls that the shop needs. A real shop uses Stripe's SDK.
type stripe struct {
	client   *http.Client
	url, key string
}

// checkout is Stripe's Checkout Session.
type checkout struct {
	ID, URL, Status, Currency string
	Metadata                  map[string]string

	PaymentStatus string `json:"payment_status"`
	PaymentIntent string `json:"payment_intent"` // none if there was nothing to pay
	Amount        int64  `json:"amount_total"`
	TotalDetails  struct {
		Discount int64 `json:"amount_discount"`
	} `json:"total_details"`
}

// orderID returns the id of the checkout's order, or "" if the checkout is none of ours.
func (c checkout) orderID() string { return c.Metadata[orderKey] }

// isPaid is false for a complete checkout whose money is still on its way, as a bank debit's is for days.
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

// expireCheckout closes a checkout if it is open, and returns it as it then is.
func (s stripe) expireCheckout(ctx context.Context, id string) (checkout, error) {
	var c checkout
	path := "/v1/checkout/sessions/" + url.PathEscape(id)
	refused := s.call(ctx, http.MethodPost, path+"/expire", nil, &c)
	if !isPermanent(refused) {
		return c, refused
	}
	// Stripe refuses for one that has expired and for one that is complete, with no code to say which.
	if err := s.call(ctx, http.MethodGet, path, nil, &c); err != nil {
		return c, err
	}
	if c.Status == "open" {
		return c, fmt.Errorf("checkout %s is still open: %s", id, refused.Error())
	}
	return c, nil
}

// checkoutOf returns the checkout that made a payment, or the zero one if none did.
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

// refundRemaining pays back what is left of a payment. It names no amount, so a repeat finds nothing left.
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
		return fmt.Errorf("reading Stripe's %s: %w", response.Status, err)
	}
	status := response.StatusCode
	return &refusal{
		status: status,
		code:   failure.Error.Code,
		detail: fmt.Sprintf("Stripe refuses %s: %s", path, failure.Error.Message),
		permanent: status == http.StatusBadRequest || status == http.StatusPaymentRequired ||
			status == http.StatusNotFound,
	}
}
