package main

import (
	"encoding/json"
	"io"
	"net/http"
	"sync"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

type event struct {
	ID, Type string
	Order    struct{ ID, Status string }
}

// receiver handles each event once. A real shop keeps the ids in its database,
// in the transaction that acts on the event.
type receiver struct {
	verifier *webhooks.Webhook
	handle   func(event)

	mu   sync.Mutex
	seen map[string]bool
}

func newReceiver(secret string, handle func(event)) (*receiver, error) {
	verifier, err := webhooks.NewWebhook(secret)
	if err != nil {
		return nil, err
	}
	return &receiver{verifier: verifier, handle: handle, seen: map[string]bool{}}, nil
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	events, err := r.verifiedEvents(w, request)
	if err != nil {
		http.Error(w, "not from Doorbuster", http.StatusUnauthorized)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range events {
		if !r.seen[e.ID] {
			r.handle(e)
			r.seen[e.ID] = true
		}
	}
}

func (r *receiver) verifiedEvents(w http.ResponseWriter, request *http.Request) ([]event, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, 64<<10))
	if err != nil {
		return nil, err
	}
	if err := r.verifier.Verify(body, request.Header); err != nil {
		return nil, err
	}
	var batch struct{ Events []event }
	if err := json.Unmarshal(body, &batch); err != nil {
		return nil, err
	}
	return batch.Events, nil
}
