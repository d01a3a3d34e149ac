// Package webhook sends events to the shop's backend, with signatures that follow the Standard Webhooks specification.
package webhook

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// Timeout and MaxBody limit the duration and the body size in bytes of one webhook request.
const (
	Timeout = 10 * time.Second
	MaxBody = 64 << 10
)

// Sender sends webhook requests to one URL.
type Sender struct {
	Types sale.EventTypes // the types of events that the receiver wants

	url     string
	signers []*standard.Webhook
	client  *http.Client
}

// New returns a Sender that signs every request with each of the secrets. A secret is "whsec_" followed by a base64
// key.
func New(url string, secrets ...string) (*Sender, error) {
	var signers []*standard.Webhook
	for _, secret := range secrets {
		signer, err := standard.NewWebhook(secret)
		if err != nil {
			return nil, fmt.Errorf("reading the secret: %w", err)
		}
		signers = append(signers, signer)
	}
	client := &http.Client{
		Timeout: Timeout,
		// Do not follow redirects. After a redirect, the client would send a GET request without the events. A 200
		// response to that request would wrongly count as a successful delivery.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &Sender{Types: sale.DefaultEvents, url: url, signers: signers, client: client}, nil
}

// Send posts a body from [Pack]. It returns nil only if the receiver has answered with a 2xx status.
func (s *Sender) Send(ctx context.Context, body []byte) error {
	request, err := s.signedRequest(ctx, body)
	if err != nil {
		return err
	}
	response, err := s.client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // the outer error quotes the URL, which may contain a secret
	}
	defer response.Body.Close()
	// Drain the response body, so that the connection can be reused.
	_, _ = io.CopyN(io.Discard, response.Body, MaxBody)
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the receiver answered %d", response.StatusCode)
	}
	return nil
}

// signedRequest builds and signs the HTTP request. The message ID is a hash of the body, so a retry has the same ID.
func (s *Sender) signedRequest(ctx context.Context, body []byte) (*http.Request, error) {
	digest := sha256.Sum256(body)
	id := "msg_" + base64.RawURLEncoding.EncodeToString(digest[:18])
	now := time.Now()
	var signatures []string
	for _, signer := range s.signers {
		signature, err := signer.Sign(id, now, body)
		if err != nil {
			return nil, err
		}
		signatures = append(signatures, signature)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, bytes.NewReader(body))
	if err != nil {
		return nil, errors.Unwrap(err) // the outer error quotes the URL, which may contain a secret
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(standard.HeaderWebhookID, id)
	request.Header.Set(standard.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standard.HeaderWebhookSignature, strings.Join(signatures, " "))
	return request, nil
}

// bodyStart and bodyEnd are the JSON that surrounds the events in a request body.
const (
	bodyStart = `{"events":[`
	bodyEnd   = `]}`
)

// Pack returns a request body that contains the first n events, where n is as many as fit into [MaxBody].
func Pack(events []sale.Event) (body []byte, n int, err error) {
	body = make([]byte, 0, 4096)
	body = append(body, bodyStart...)
	for _, event := range events {
		text, err := encodeToFit(wire.EventOf(event))
		if err != nil {
			return nil, 0, err
		}
		if n > 0 {
			if len(body)+len(",")+len(text)+len(bodyEnd) > MaxBody {
				break
			}
			body = append(body, ',')
		}
		body = append(body, text...)
		n++
	}
	return append(body, bodyEnd...), n, nil
}

// encodeToFit encodes an event as JSON that fits into one request body. Only an order with very many payments can be
// too large. In that case, encodeToFit drops the older half of the payments, repeatedly, until the event fits.
func encodeToFit(event wire.Event) ([]byte, error) {
	for {
		text, err := json.Marshal(event)
		if err != nil {
			return nil, err
		}
		if len(bodyStart)+len(text)+len(bodyEnd) <= MaxBody || len(event.Order.Payments) == 0 {
			return text, nil
		}
		payments := event.Order.Payments
		event.Order.Payments = payments[(len(payments)+1)/2:]
	}
}
