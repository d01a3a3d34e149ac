package main

import (
	"bytes"
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"time"
)

// notice is what a payment provider sends: at least once, and in any order.
type notice struct {
	Type   string `json:"type"`   // charged, refunded or abandoned
	Order  string `json:"order"`  // the id that the shop gave the provider at checkout
	Charge string `json:"charge"` // the provider's own id
	Amount int64  `json:"amount"` // of the charge; only a refund of all of it is a notice
}

var errRefused = errors.New("a person must look at this, since sending it again will not help")

// takeNotice keeps no state. Every call to the door may be repeated, so on any
// doubt it answers 503 and the provider sends the notice again.
func (s settings) takeNotice(w http.ResponseWriter, r *http.Request) {
	if !s.isFromProvider(r) {
		http.Error(w, "not the provider", http.StatusUnauthorized)
		return
	}
	var n notice
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 4096)).Decode(&n); err != nil {
		http.Error(w, "not a notice", http.StatusBadRequest)
		return
	}
	if err := s.apply(r.Context(), n); err != nil {
		log.Println(err)
		if !errors.Is(err, errRefused) {
			http.Error(w, "send it again", http.StatusServiceUnavailable)
		}
	}
}

// isFromProvider stands in for checking the provider's signature.
func (s settings) isFromProvider(r *http.Request) bool {
	if s.providerSecret == "" {
		return false
	}
	presented := r.Header.Get("Provider-Secret")
	return subtle.ConstantTimeCompare([]byte(presented), []byte(s.providerSecret)) == 1
}

func (s settings) apply(ctx context.Context, n notice) error {
	switch n.Type {
	case "abandoned":
		return s.cancelUnpaid(ctx, n)
	case "charged":
		_, err := s.reportCharge(ctx, n)
		return err
	case "refunded":
		return s.reportRefund(ctx, n)
	}
	return nil
}

func (s settings) cancelUnpaid(ctx context.Context, n notice) error {
	answer, err := s.call(ctx, n.Order, "cancel", request{})
	if answer.Code == "wrong_status" {
		return nil // another checkout has paid meanwhile, so the order stays as it is
	}
	return err
}

func (s settings) reportCharge(ctx context.Context, n notice) (answer, error) {
	return s.call(ctx, n.Order, "payments", request{Reference: n.Charge, Amount: &n.Amount})
}

func (s settings) reportRefund(ctx context.Context, n notice) error {
	// This notice may have overtaken that of its charge, so report the charge first.
	charged, err := s.reportCharge(ctx, n)
	if err != nil {
		return err
	}
	if charged.Payment.Status == "applied" {
		if _, err := s.call(ctx, n.Order, "cancel", request{EvenIfConfirmed: true}); err != nil {
			return err
		}
	}
	_, err = s.call(ctx, n.Order, "refunds", request{Reference: n.Charge})
	return err
}

type request struct {
	Reference       string `json:"reference,omitempty"`
	Amount          *int64 `json:"amount_minor,omitempty"`
	EvenIfConfirmed bool   `json:"even_if_confirmed,omitempty"`
}

type answer struct {
	Code, Detail string
	Payment      struct{ Status string }
}

// call posts to one of an order's routes. A refusal returns the answer as well as an error.
func (s settings) call(ctx context.Context, order, action string, body request) (a answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	text, err := json.Marshal(body)
	if err != nil {
		return a, err
	}
	address := s.doorURL + "/v1/orders/" + url.PathEscape(order) + "/" + action
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(text))
	if err != nil {
		return a, err
	}
	r.Header.Set("Authorization", "Bearer "+s.apiKey)
	r.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return a, err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&a); err != nil {
		return a, err
	}
	if response.StatusCode == http.StatusOK {
		return a, nil
	}
	err = fmt.Errorf("%s of %q: %s", action, order, a.Detail)
	if response.StatusCode == http.StatusConflict || response.StatusCode == http.StatusUnprocessableEntity {
		return a, errors.Join(err, errRefused)
	}
	return a, err
}
