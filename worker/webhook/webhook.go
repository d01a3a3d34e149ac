// Package webhook sends events to the shop, signed as Standard Webhooks has it.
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

// The bounds of one request.
const (
	Timeout = 10 * time.Second
	MaxBody = 64 << 10
)

// Sender sends to one receiver.
type Sender struct {
	url     string
	signers []*standard.Webhook
	client  *http.Client
}

// New returns a sender that signs with each of the secrets, which are whsec_ and base64.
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
		// Followed, a redirect would turn into a GET, whose 200 would lose the events.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &Sender{url: url, signers: signers, client: client}, nil
}

// Send sends a body that [Pack] has made. With no error, the receiver has taken it.
func (s *Sender) Send(ctx context.Context, body []byte) error {
	request, err := s.signedRequest(ctx, body)
	if err != nil {
		return err
	}
	response, err := s.client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // the outer error quotes the URL, which may hold a secret
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, MaxBody) // only so that the connection can be used again
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the receiver answered %d", response.StatusCode)
	}
	return nil
}

// signedRequest takes the message's id from the body, so that a retry has the same one.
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
		return nil, errors.Unwrap(err) // the outer error quotes the URL, which may hold a secret
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(standard.HeaderWebhookID, id)
	request.Header.Set(standard.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standard.HeaderWebhookSignature, strings.Join(signatures, " "))
	return request, nil
}

// What a body has around its events.
const (
	bodyStart = `{"events":[`
	bodyEnd   = `]}`
)

// Pack returns a body with the first n events, which is as many as fit.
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

// encodeToFit returns JSON that fits into a body on its own. Only an order with
// very many payments is too large, and it loses the older half until it fits.
func encodeToFit(event wire.Event) ([]byte, error) {
	for {
		text, err := json.Marshal(event)
		if err != nil {
			return nil, err
		}
		if len(bodyStart)+len(text)+len(bodyEnd) <= MaxBody {
			return text, nil
		}
		payments := event.Order.Payments
		event.Order.Payments = payments[(len(payments)+1)/2:]
	}
}
