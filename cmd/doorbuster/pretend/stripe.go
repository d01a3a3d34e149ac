// Package pretend contains stand-ins for Stripe and for a mail server. The demo and the tests use them. No money moves,
// and no mail leaves the machine.
package pretend

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"doorbuster/internal/wire"
)

// These are the secrets of the stand-in for Stripe.
const (
	StripeKey     = "sk_test_pretend"
	WebhookSecret = "whsec_pretend"
)

// Stripe imitates the parts of Stripe's API that the shop uses, and has a payment page. It follows Stripe's
// documentation, and shares no types with the shop.
type Stripe struct {
	*http.ServeMux
	url string
	// Notify receives the body and the signature of each notice that Stripe would send to a webhook. It may be nil.
	Notify func(body []byte, signature string)

	mu       sync.Mutex
	sessions []*Session // oldest first
	byID     map[string]*Session
	replies  map[string]keptReply // by idempotency key
	// newRefundStatus is the status that a new refund gets.
	newRefundStatus string
}

// Session is a Checkout Session, together with its payment.
type Session struct {
	ID, Status, Currency, Email string
	Created, Expires            int64
	Amount                      int64
	Lines                       []string
	Countries                   []string
	Metadata                    map[string]string
	SuccessURL, CancelURL       string

	Payment string // the ID of the PaymentIntent
	Payer   Payer
	Refunds []Refund
}

// Payer is what a buyer types on the payment page.
type Payer struct{ Card, Name, Street, PostalCode, City, Country string }

// Refund is a refund of a session's payment.
type Refund struct {
	ID       string            `json:"id"`
	Status   string            `json:"status"`
	Amount   int64             `json:"amount"`
	Created  int64             `json:"created"`
	Payment  string            `json:"payment_intent"`
	Metadata map[string]string `json:"metadata"`
}

// Refunded returns the sum of the refunds that have not failed.
func (s Session) Refunded() (sum int64) {
	for _, r := range s.Refunds {
		if r.Status != "failed" {
			sum += r.Amount
		}
	}
	return sum
}

// NewStripe returns a stand-in whose payment page is served at the given address.
func NewStripe(address string) *Stripe {
	s := &Stripe{
		ServeMux:        http.NewServeMux(),
		url:             address,
		byID:            map[string]*Session{},
		replies:         map[string]keptReply{},
		newRefundStatus: "succeeded",
	}
	s.routeAPI()
	s.HandleFunc("GET /pay/{id}", s.showPage)
	s.HandleFunc("POST /pay/{id}", s.submitPage)
	return s
}

// Sessions returns a copy of all sessions, oldest first.
func (s *Stripe) Sessions() []Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return wire.Each(s.sessions, (*Session).copy)
}

// Session returns a copy of one session, or the zero Session.
func (s *Stripe) Session(id string) Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.byID[id], &Session{}).copy()
}

func (s *Session) copy() Session {
	if s.Status == "open" && s.Expires < time.Now().Unix() {
		s.Status = "expired"
	}
	c := *s
	c.Refunds = slices.Clone(s.Refunds)
	return c
}

// Pay completes a session. It returns false if the session is not open.
func (s *Stripe) Pay(id string, payer Payer) bool {
	s.mu.Lock()
	session := s.byID[id]
	isOpen := session != nil && session.copy().Status == "open"
	if isOpen {
		session.Status, session.Payer = "complete", payer
		if session.Amount > 0 {
			session.Payment = "pi_" + rand.Text()
		}
	}
	s.mu.Unlock()
	if isOpen {
		s.notify("checkout.session.completed", id, "")
	}
	return isOpen
}

// RefundInDashboard refunds a session's payment, as the shop's staff can.
func (s *Stripe) RefundInDashboard(id string, amount int64) {
	s.mu.Lock()
	refund := s.addRefund(s.byID[id], amount, nil)
	s.mu.Unlock()
	s.notify("refund.created", refund.ID, refund.Payment)
}

func (s *Stripe) addRefund(session *Session, amount int64, metadata map[string]string) Refund {
	refund := Refund{"re_" + rand.Text(), s.newRefundStatus, amount, time.Now().Unix(), session.Payment, metadata}
	session.Refunds = append(session.Refunds, refund)
	return refund
}

// SetRefundStatus gives a status, such as "pending" or "failed", to all refunds, including future ones.
func (s *Stripe) SetRefundStatus(status string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.newRefundStatus = status
	for _, session := range s.sessions {
		for i := range session.Refunds {
			session.Refunds[i].Status = status
		}
	}
}

func (s *Stripe) notify(kind, id, payment string) {
	if s.Notify == nil {
		return
	}
	body := fmt.Appendf(nil, `{"type": %q, "data": {"object": {"id": %q, "payment_intent": %q}}}`, kind, id, payment)
	now := time.Now().Unix()
	mac := hmac.New(sha256.New, []byte(WebhookSecret))
	mac.Write(fmt.Appendf(nil, "%d.%s", now, body))
	s.Notify(body, fmt.Sprintf("t=%d,v1=%x", now, mac.Sum(nil)))
}
