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

// Receiver is an HTTP server that receives webhooks, as a shop's backend would. It fails the test if a request has a
// wrong signature or is too large.
type Receiver struct {
	URL string
	// Status is the HTTP status of the Receiver's responses. The Receiver stores events only while Status is 200.
	Status   atomic.Int64
	Requests atomic.Int64
	// If RefusedBuyer is set, the Receiver responds with 400 to each request that has an event of this buyer.
	RefusedBuyer atomic.Pointer[string]

	t        testing.TB
	verifier *webhooks.Webhook

	mu     sync.Mutex
	seen   map[string]bool
	events []wire.Event
}

// NewReceiver starts a Receiver that runs until the test ends.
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
		return // the sending process was killed
	}
	events, err := r.decode(body, request.Header)
	if err != nil {
		r.t.Errorf("invalid webhook request: %s with %d bytes: %v", request.Method, len(body), err)
	}
	status := int(r.Status.Load())
	if buyer := r.RefusedBuyer.Load(); buyer != nil {
		if slices.ContainsFunc(events, func(e wire.Event) bool { return e.Order.Buyer == *buyer }) {
			status = http.StatusBadRequest
		}
	}
	if status == http.StatusOK {
		r.keep(events)
	}
	r.Requests.Add(1)
	w.Header().Set("Location", "/moved") // needed when a test sets a redirect status
	w.WriteHeader(status)
}

// decode checks the size and signature of a webhook request, and returns its events.
func (r *Receiver) decode(body []byte, header http.Header) ([]wire.Event, error) {
	if len(body) > maxWebhookBytes {
		return nil, errors.New("the body is too large")
	}
	if err := r.verifier.Verify(body, header); err != nil {
		return nil, err
	}
	var batch wire.Events
	if err := json.Unmarshal(body, &batch); err != nil {
		return nil, err
	}
	if len(batch.Events) == 0 {
		return nil, errors.New("the body has no events")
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

// Events returns the received events without duplicates, in the order in which they first arrived.
func (r *Receiver) Events() []wire.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.events)
}

// Option configures an in-process [Shop] to send its webhooks to this receiver.
func (r *Receiver) Option(c *app.Config) {
	c.Worker.WebhookURL = r.URL
	c.Worker.WebhookSecret = servers.WebhookSecret
}

// Env returns the environment variables that make a process send its webhooks to this receiver.
func (r *Receiver) Env() []string {
	return []string{"DOORBUSTER_WEBHOOK_URL=" + r.URL, "DOORBUSTER_WEBHOOK_SECRET=" + servers.WebhookSecret}
}
