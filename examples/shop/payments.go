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
	// This stands in for checking the provider's signature.
	if s.providerSecret == "" || subtle.ConstantTimeCompare([]byte(r.Header.Get("Provider-Secret")), []byte(s.providerSecret)) != 1 {
		http.Error(w, "not the provider", http.StatusUnauthorized)
		return
	}
	var n notice
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 4096)).Decode(&n); err != nil {
		http.Error(w, "not a notice", http.StatusBadRequest)
		return
	}
	if err := s.apply(r.Context(), n); err != nil {
		if log.Println(err); !errors.Is(err, errRefused) {
			http.Error(w, "send it again", http.StatusServiceUnavailable)
		}
	}
}

func (s settings) apply(ctx context.Context, n notice) error {
	switch n.Type {
	case "abandoned":
		// If another checkout has paid meanwhile, the order stays as it is.
		if answer, err := s.call(ctx, n.Order, "cancel", request{}); answer.Code != "wrong_status" {
			return err
		}
	case "charged":
		_, err := s.call(ctx, n.Order, "payments", request{Reference: n.Charge, Amount: &n.Amount})
		return err
	case "refunded":
		// This notice may have overtaken that of its charge, so report the charge first.
		answer, err := s.call(ctx, n.Order, "payments", request{Reference: n.Charge, Amount: &n.Amount})
		if err == nil && answer.Payment.Status == "applied" {
			_, err = s.call(ctx, n.Order, "cancel", request{EvenIfConfirmed: true})
		}
		if err == nil {
			_, err = s.call(ctx, n.Order, "refunds", request{Reference: n.Charge})
		}
		return err
	}
	return nil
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

func (s settings) call(ctx context.Context, order, action string, body request) (a answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	text, err := json.Marshal(body)
	if err != nil {
		return a, err
	}
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, s.doorURL+"/v1/orders/"+url.PathEscape(order)+"/"+action, bytes.NewReader(text))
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
	if err = json.NewDecoder(response.Body).Decode(&a); err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s of %q: %s", action, order, a.Detail)
		if response.StatusCode == http.StatusConflict || response.StatusCode == http.StatusUnprocessableEntity {
			err = errors.Join(err, errRefused)
		}
	}
	return a, err
}
