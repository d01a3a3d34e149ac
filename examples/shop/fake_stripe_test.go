package main

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"

	"doorbuster/test/rig"
)

const (
	fakeAPIKey        = "the fake Stripe's key"
	fakeSigningSecret = "the fake Stripe's signing secret"
)

type object = map[string]any

// fakeStripe imitates Stripe's API for the calls that the shop makes. The fake follows Stripe's documentation, and
// shares no types with the shop. Each test delivers the fake's notifications itself, and so controls their timing and
// sequence.
type fakeStripe struct {
	url string

	mu       sync.Mutex
	sessions map[string]*session
	// If a test sets the field "before", that function is called at the start of each API call. If the function returns
	// an HTTP status other than 0, the API call fails with that status.
	before func(*http.Request) (status int)
}

type session struct {
	id, status, paymentStatus, paymentIntent string
	currency                                 string
	metadata                                 object
	subtotal, discount, refunded             int64
	notifications                            []string
}

func newFakeStripe(t *testing.T) *fakeStripe {
	s := &fakeStripe{sessions: map[string]*session{}, before: func(*http.Request) int { return 0 }}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/checkout/sessions", s.route(s.create))
	mux.Handle("GET /v1/checkout/sessions", s.route(s.list))
	mux.Handle("GET /v1/checkout/sessions/{id}", s.route(s.retrieve))
	mux.Handle("POST /v1/checkout/sessions/{id}/expire", s.route(s.expire))
	mux.Handle("POST /v1/refunds", s.route(s.createRefund))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *fakeStripe) route(handle func(*http.Request) (int, object)) http.HandlerFunc {
	answer := func(r *http.Request) (int, object) {
		if r.Header.Get("Authorization") != "Bearer "+fakeAPIKey {
			return failure(http.StatusUnauthorized, "", "wrong key")
		}
		s.mu.Lock()
		before := s.before
		s.mu.Unlock()
		if status := before(r); status != 0 {
			return failure(status, "", "the test fails this call")
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		return handle(r)
	}
	return func(w http.ResponseWriter, r *http.Request) {
		status, body := answer(r)
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body) // fails only if the shop has disconnected
	}
}

func failure(status int, code, message string) (int, object) {
	return status, object{"error": object{"code": code, "message": message}}
}

func formNumber(r *http.Request, name string) int64 {
	n, _ := strconv.ParseInt(r.FormValue(name), 10, 64) // a missing field gives 0
	return n
}

func (s *fakeStripe) create(r *http.Request) (int, object) {
	lifetime := time.Until(time.Unix(formNumber(r, "expires_at"), 0))
	if lifetime < 30*time.Minute || lifetime > 24*time.Hour {
		return failure(http.StatusBadRequest, "", "expires_at must be 30 minutes to 24 hours from now")
	}
	subtotal := formNumber(r, "line_items[0][price_data][unit_amount]") * formNumber(r, "line_items[0][quantity]")
	metadata := object{"doorbuster_order": r.FormValue("metadata[doorbuster_order]")}
	return http.StatusOK, s.add(subtotal, r.FormValue("line_items[0][price_data][currency]"), metadata).object()
}

func (s *fakeStripe) add(subtotal int64, currency string, metadata object) *session {
	c := &session{
		id:            "cs_" + rand.Text(),
		status:        "open",
		paymentStatus: "unpaid",
		currency:      currency,
		metadata:      metadata,
		subtotal:      subtotal,
	}
	s.sessions[c.id] = c
	return c
}

func (s *fakeStripe) list(r *http.Request) (int, object) {
	found := []object{}
	for _, c := range s.sessions {
		if !r.URL.Query().Has("payment_intent") || c.paymentIntent == r.FormValue("payment_intent") {
			found = append(found, c.object())
		}
	}
	return http.StatusOK, object{"object": "list", "data": found}
}

func (s *fakeStripe) retrieve(r *http.Request) (int, object) {
	return http.StatusOK, s.sessions[r.PathValue("id")].object()
}

func (s *fakeStripe) expire(r *http.Request) (int, object) {
	c := s.sessions[r.PathValue("id")]
	if c.status != "open" {
		return failure(http.StatusBadRequest, "", "only an open session can be expired")
	}
	c.status = "expired"
	c.notify("checkout.session.expired", c.object())
	return http.StatusOK, c.object()
}

func (s *fakeStripe) createRefund(r *http.Request) (int, object) {
	for _, c := range s.sessions {
		if c.paymentIntent != r.FormValue("payment_intent") {
			continue
		}
		left := c.subtotal - c.discount - c.refunded
		if left == 0 {
			return failure(http.StatusBadRequest, "charge_already_refunded", "nothing is left of the charge")
		}
		return http.StatusOK, c.refund(left, "succeeded")
	}
	return failure(http.StatusBadRequest, "resource_missing", "no such payment_intent")
}

func (c *session) object() object {
	o := object{
		"object":          "checkout.session",
		"id":              c.id,
		"status":          c.status,
		"payment_status":  c.paymentStatus,
		"payment_intent":  nil,
		"url":             nil,
		"currency":        c.currency,
		"metadata":        c.metadata,
		"amount_subtotal": c.subtotal,
		"amount_total":    c.subtotal - c.discount,
		"total_details":   object{"amount_discount": c.discount, "amount_shipping": 0, "amount_tax": 0},
	}
	if c.status == "open" {
		o["url"] = "https://checkout.invalid/" + c.id
	}
	if c.paymentIntent != "" {
		o["payment_intent"] = c.paymentIntent
	}
	return o
}

func (c *session) notify(kind string, about object) {
	c.notifications = append(c.notifications, rig.JSON(object{
		"object": "event",
		"id":     "evt_" + rand.Text(),
		"type":   kind,
		"data":   object{"object": about},
	}))
}

// The refund method creates a refund with the given status. It then changes the refund's status to each value in
// "further", one after another. For the creation and for each change, the method adds Stripe's notifications to the
// checkout session.
func (c *session) refund(amount int64, status string, further ...string) object {
	c.refunded += amount
	r := object{
		"object":         "refund",
		"id":             "re_" + rand.Text(),
		"status":         status,
		"amount":         amount,
		"currency":       c.currency,
		"payment_intent": c.paymentIntent,
	}
	c.notify("refund.created", r)
	c.notify("charge.refunded", object{
		"object":          "charge",
		"payment_intent":  c.paymentIntent,
		"amount":          c.subtotal - c.discount,
		"amount_refunded": c.refunded,
	})
	for _, next := range further {
		r["status"] = next
		if next == "failed" {
			c.refunded -= amount
			c.notify("refund.failed", r)
		} else {
			c.notify("refund.updated", r)
		}
	}
	return r
}

// A tab is a simulated browser tab that shows one Stripe checkout. Its methods simulate what the buyer and the shop's
// staff do at Stripe.
type tab struct {
	t      *testing.T
	stripe *fakeStripe
	id     string
}

// foreignTab opens a checkout that the example shop did not create.
func (s *fakeStripe) foreignTab(t *testing.T, metadata object) tab {
	s.mu.Lock()
	defer s.mu.Unlock()
	return tab{t: t, stripe: s, id: s.add(500, "eur", metadata).id}
}

func (s *fakeStripe) beforeEachCall(before func(*http.Request) int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.before = before
}

func (tb tab) change(change func(*session)) {
	tb.stripe.mu.Lock()
	defer tb.stripe.mu.Unlock()
	change(tb.stripe.sessions[tb.id])
}

func (tb tab) state() (state session) {
	tb.change(func(c *session) { state = *c })
	return state
}

func (tb tab) complete(paymentStatus string, discount int64) {
	tb.t.Helper()
	rig.Equal(tb.t, "the checkout's status before the payment", tb.state().status, "open")
	tb.change(func(c *session) {
		c.status = "complete"
		c.paymentStatus = paymentStatus
		c.discount = discount
		if discount < c.subtotal {
			c.paymentIntent = "pi_" + rand.Text()
		}
		c.notify("checkout.session.completed", c.object())
	})
}

func (tb tab) payByCard()  { tb.complete("paid", 0) }
func (tb tab) startDebit() { tb.complete("unpaid", 0) }

func (tb tab) debitSucceeds() {
	tb.change(func(c *session) {
		c.paymentStatus = "paid"
		c.notify("checkout.session.async_payment_succeeded", c.object())
	})
}

func (tb tab) debitFails() {
	tb.change(func(c *session) { c.notify("checkout.session.async_payment_failed", c.object()) })
}

func (tb tab) refund(amount int64, status string, further ...string) {
	tb.change(func(c *session) { c.refund(amount, status, further...) })
}

// notificationsOf returns all notifications that the fake Stripe has created for these checkouts.
func notificationsOf(tabs ...tab) (notifications []string) {
	for _, tb := range tabs {
		notifications = append(notifications, tb.state().notifications...)
	}
	return notifications
}

func sign(body, secret string, at time.Time) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(fmt.Appendf(nil, "%d.%s", at.Unix(), body))
	return fmt.Sprintf("%x", mac.Sum(nil))
}
