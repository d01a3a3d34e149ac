package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// The door type is the shop's HTTP client for Doorbuster's public API.
type door struct {
	client      *http.Client
	url, bearer string
}

type order struct {
	ID, Status, Currency string
	Lines                []line
	Total                int64 `json:"total_minor"`
	Payments             []payment
}

// awaitsPayment reports whether the buyer still has to pay for the order. Even a confirmed order may need payment,
// because a sale that has no payment deadline confirms orders before they are paid.
func (o order) awaitsPayment() bool {
	if o.Status != "confirmed" {
		return o.Status == "unpaid"
	}
	return !slices.ContainsFunc(o.Payments, func(p payment) bool { return p.Status != "partial" })
}

// leftToPay returns the order's total minus any partial payments, such as a payment with a gift card.
func (o order) leftToPay() int64 {
	left := o.Total
	for _, p := range o.Payments {
		if p.Status == "partial" {
			left -= p.Amount - p.Refunded + p.Discount
		}
	}
	return left
}

type payment struct {
	Reference, Status string
	Amount            int64 `json:"amount_minor"`
	Discount          int64 `json:"discount_minor"`
	Refunded          int64 `json:"refunded_minor"`
}

type newPayment struct {
	Reference string `json:"reference"`
	Amount    int64  `json:"amount_minor"`
	Discount  int64  `json:"discount_minor"`
}

type newRefund struct {
	Reference       string `json:"reference"`
	Amount          int64  `json:"amount_minor,omitempty"`
	RefundReference string `json:"refund_reference,omitempty"`
}

func (d door) order(ctx context.Context, id string) (order, error) {
	var o order
	err := d.call(ctx, http.MethodGet, url.PathEscape(id), nil, &o)
	return o, err
}

// The report method tells Doorbuster about a payment or a refund for an order. The parameter "route" is the last part
// of the URL path, and is either "payments" or "refunds".
func (d door) report(ctx context.Context, id, route string, body any) error {
	text, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return d.call(ctx, http.MethodPost, url.PathEscape(id)+"/"+route, bytes.NewReader(text), &struct{}{})
}

func (d door) call(ctx context.Context, method, path string, body io.Reader, answer any) error {
	request, err := http.NewRequestWithContext(ctx, method, d.url+"/v1/orders/"+path, body)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+d.bearer)
	request.Header.Set("Content-Type", "application/json")
	response, err := d.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		return json.NewDecoder(response.Body).Decode(answer)
	}

	var problem struct{ Code, Detail string }
	if err := json.NewDecoder(response.Body).Decode(&problem); err != nil {
		return fmt.Errorf("reading the door's response with status %s: %w", response.Status, err)
	}
	status := response.StatusCode
	isUnknown := problem.Code == "order_not_found" || problem.Code == "sale_not_found"
	return &refusal{
		status:    status,
		code:      problem.Code,
		detail:    fmt.Sprintf("the door refused the request for %s: %s", path, problem.Detail),
		permanent: isUnknown || status == http.StatusConflict || status == http.StatusUnprocessableEntity,
	}
}

type line struct {
	SKU      string
	Quantity int64
}

// The description method lists the order's items, as in "2 × adult, 1 × child".
func (o order) description() string {
	parts := make([]string, len(o.Lines))
	for i, l := range o.Lines {
		parts[i] = fmt.Sprintf("%d × %s", l.Quantity, l.SKU)
	}
	return strings.Join(parts, ", ")
}
