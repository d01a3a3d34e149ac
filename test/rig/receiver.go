package rig

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/internal/wire"
	"doorbuster/test/servers"
)

const maxWebhookBytes = 64 << 10

// Receiver is a shop's webhook. It fails the test on a request that is badly
// signed or too large.
type Receiver struct {
	URL      string
	Status   atomic.Int64 // what it answers; it keeps the events only with 200
	Requests atomic.Int64

	t        testing.TB
	verifier *webhooks.Webhook

	mu     sync.Mutex
	seen   map[string]bool
	events []wire.Event
}

// NewReceiver starts a receiver.
func NewReceiver(t testing.TB) *Receiver {
	verifier := Must(webhooks.NewWebhook(servers.WebhookSecret))(t)
	r := &Receiver{t: t, verifier: verifier, seen: map[string]bool{}}
	r.Status.Store(http.StatusOK)
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

func (r *Receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return // its sender has died
	}
	events, err := r.decode(body, request.Header)
	if err != nil {
		r.t.Errorf("a bad webhook: %s with %d bytes: %v", request.Method, len(body), err)
	}
	status := int(r.Status.Load())
	if status == http.StatusOK {
		r.keep(events)
	}
	r.Requests.Add(1)
	w.Header().Set("Location", "/moved") // for when the status is a redirect
	w.WriteHeader(status)
}

// decode returns a webhook's events, or what is wrong with it.
func (r *Receiver) decode(body []byte, header http.Header) ([]wire.Event, error) {
	if len(body) > maxWebhookBytes {
		return nil, errors.New("it is too large")
	}
	if err := r.verifier.Verify(body, header); err != nil {
		return nil, err
	}
	var batch wire.Events
	if err := json.Unmarshal(body, &batch); err != nil {
		return nil, err
	}
	if len(batch.Events) == 0 {
		return nil, errors.New("it has no events")
	}
	return batch.Events, nil
}

func (r *Receiver) keep(events []wire.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range events {
		if !r.seen[e.ID] {
			r.seen[e.ID] = true
			r.events = append(r.events, e)
		}
	}
}

// Events returns the events in the order of their first arrival.
func (r *Receiver) Events() []wire.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.events)
}

// Option makes a shop send its webhooks here.
func (r *Receiver) Option(c *app.Config) {
	c.Worker.WebhookURL = r.URL
	c.Worker.WebhookSecret = servers.WebhookSecret
}

// Env makes a process send its webhooks here.
func (r *Receiver) Env() []string {
	return []string{"DOORBUSTER_WEBHOOK_URL=" + r.URL, "DOORBUSTER_WEBHOOK_SECRET=" + servers.WebhookSecret}
}
