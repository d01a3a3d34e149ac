package main

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"sync"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

type event struct {
	ID, Type string
	Order    struct{ ID, Buyer, Status string }
}

// The receiver type is the endpoint for Doorbuster's webhook. It calls the function "handle" for each event that has
// not been handled yet. A real shop would use one database transaction for two steps: marking the event's ID as
// handled, and handling the event (or queuing a job for it).
type receiver struct {
	verifier *webhooks.Webhook
	handle   func(context.Context, event) error
	handled  sync.Map // the set of IDs of the events that were handled successfully
}

func newReceiver(secret string, handle func(context.Context, event) error) (*receiver, error) {
	verifier, err := webhooks.NewWebhook(secret)
	if err != nil {
		return nil, err
	}
	return &receiver{verifier: verifier, handle: handle}, nil
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	events, err := r.verifiedEvents(w, request)
	if err != nil {
		http.Error(w, "the request is not a correctly signed Doorbuster webhook", http.StatusUnauthorized)
		return
	}
	for _, e := range events {
		if _, handled := r.handled.Load(e.ID); handled {
			continue
		}
		if err := r.handle(request.Context(), e); err != nil {
			log.Printf("%s of order %s: %v", e.Type, e.Order.ID, err)
			http.Error(w, "temporary error; send the events again", http.StatusServiceUnavailable)
			return
		}
		r.handled.Store(e.ID, true)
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
