package main

import (
	"context"
	"errors"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

func TestTheReceiverHandlesEachSignedEventOnceAndAsksForARetry(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var handled []string
	var attempts atomic.Int64
	example := httptest.NewServer(rig.Must(newShop(settings{
		webhookSecret: servers.WebhookSecret,
		handleEvent: func(_ context.Context, e event) error {
			if e.Type == "order.confirmed" && attempts.Add(1) == 1 {
				return errors.New("the warehouse is unreachable")
			}
			mu.Lock()
			defer mu.Unlock()
			handled = append(handled, e.Type+" "+e.Order.Buyer)
			return nil
		},
	}))(t))
	t.Cleanup(example.Close)
	s := rig.NewShop(t, func(c *app.Config) {
		c.Worker.WebhookURL, c.Worker.WebhookSecret = example.URL+"/webhook", servers.WebhookSecret
	})
	rig.Caller{T: t, URL: example.URL}.Do("POST /webhook", `{"events": [{"id": "unsigned"}]}`).Is("401")

	s.Open(1, rig.Window(600))
	s.Pay(s.Buy("ann").ID, "card").Is("200")
	rig.Eventually(t, "both events are handled", func() bool {
		mu.Lock()
		defer mu.Unlock()
		return len(handled) >= 2
	})
	s.Stop()
	rig.Same(t, "the events", handled, []string{"order.unpaid ann", "order.confirmed ann"})
	rig.Equal(t, "the attempts", attempts.Load(), 2)
}
