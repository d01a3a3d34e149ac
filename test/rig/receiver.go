package rig

import (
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

// Receiver is a shop's webhook. It fails the test on a request that is badly
// signed or too large.
type Receiver struct {
	URL      string
	Status   atomic.Int64 // what it answers; it keeps the events only with 200
	Requests atomic.Int64

	mu     sync.Mutex
	seen   map[string]bool
	events []wire.Event
}

// NewReceiver starts a receiver.
func NewReceiver(t testing.TB) *Receiver {
	r, verifier := &Receiver{seen: map[string]bool{}}, Must(webhooks.NewWebhook(servers.WebhookSecret))(t)
	r.Status.Store(http.StatusOK)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return // its sender has died
		}
		var batch wire.Events
		if len(body) > 64<<10 || verifier.Verify(body, request.Header) != nil || json.Unmarshal(body, &batch) != nil || len(batch.Events) == 0 {
			t.Errorf("a bad webhook: %s with %d bytes", request.Method, len(body))
		}
		status := int(r.Status.Load())
		if status == http.StatusOK {
			r.keep(batch.Events)
		}
		r.Requests.Add(1)
		w.Header().Set("Location", "/moved")
		w.WriteHeader(status)
	}))
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

func (r *Receiver) keep(events []wire.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range events {
		if !r.seen[e.ID] {
			r.seen[e.ID], r.events = true, append(r.events, e)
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
	c.Worker.WebhookURL, c.Worker.WebhookSecret = r.URL, servers.WebhookSecret
}

// Env makes a process send its webhooks here.
func (r *Receiver) Env() []string {
	return []string{"DOORBUSTER_WEBHOOK_URL=" + r.URL, "DOORBUSTER_WEBHOOK_SECRET=" + servers.WebhookSecret}
}
