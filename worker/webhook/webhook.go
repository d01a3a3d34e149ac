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
	url    string
	signer *standard.Webhook
	client *http.Client
}

// New returns a sender. The secret is whsec_ and base64.
func New(url, secret string) (*Sender, error) {
	signer, err := standard.NewWebhook(secret)
	if err != nil {
		return nil, fmt.Errorf("reading the secret: %w", err)
	}
	return &Sender{url: url, signer: signer, client: &http.Client{
		Timeout: Timeout,
		// Followed, a redirect would turn into a GET, whose 200 would lose the events.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Send sends as many of the first events as fit into one request, and returns
// how many the receiver has taken.
func (s *Sender) Send(ctx context.Context, events []sale.Event) (int, error) {
	body, n, err := pack(events)
	if err != nil {
		return 0, err
	}
	digest, now := sha256.Sum256(body), time.Now()
	id := "msg_" + base64.RawURLEncoding.EncodeToString(digest[:18])
	signature, err := s.signer.Sign(id, now, body)
	if err != nil {
		return 0, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, bytes.NewReader(body))
	if err != nil {
		return 0, errors.Unwrap(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(standard.HeaderWebhookID, id)
	request.Header.Set(standard.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standard.HeaderWebhookSignature, signature)
	response, err := s.client.Do(request)
	if err != nil {
		return 0, errors.Unwrap(err) // the outer error quotes the URL, which may hold a secret
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, MaxBody) // only so that the connection can be used again
	if response.StatusCode/100 != 2 {
		return 0, fmt.Errorf("the receiver answered %d", response.StatusCode)
	}
	return n, nil
}

// pack returns a body with the first n events.
func pack(events []sale.Event) (body []byte, n int, err error) {
	const start, end = `{"events":[`, `]}`
	body = append(make([]byte, 0, 4096), start...)
	for _, e := range events {
		event := wire.EventOf(e)
		text, err := json.Marshal(event)
		// Only an order with hundreds of payments outgrows a body. It keeps its latest.
		for err == nil && len(start)+len(text)+len(end) > MaxBody {
			event.Order.Payments = event.Order.Payments[(len(event.Order.Payments)+1)/2:]
			text, err = json.Marshal(event)
		}
		if err != nil {
			return nil, 0, err
		}
		if n > 0 {
			if len(body)+1+len(text)+len(end) > MaxBody {
				break
			}
			body = append(body, ',')
		}
		body, n = append(body, text...), n+1
	}
	return append(body, end...), n, nil
}
