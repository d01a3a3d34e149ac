package main

import (
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"doorbuster/test/servers"
)

// receiveEvents gives Doorbuster a webhook that calls onRequest with each request's body before it responds. Call it
// before Doorbuster starts.
func (s *scenarioRun) receiveEvents(onRequest func(body []byte)) {
	url := s.serve(func(_ http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil { // the worker repeats a request that has failed
			onRequest(body)
		}
	})
	s.installation.Env = append(s.installation.Env,
		"DOORBUSTER_WEBHOOK_URL="+url, "DOORBUSTER_WEBHOOK_SECRET="+servers.WebhookSecret)
}

// slowReceiver measures how many requests a second reach a webhook that needs 50 ms for each request. Enough events are
// waiting to keep the worker busy.
func slowReceiver(s *scenarioRun) (figures, error) {
	var requests atomic.Int64
	s.receiveEvents(func([]byte) {
		time.Sleep(50 * time.Millisecond)
		requests.Add(1)
	})
	if err := s.fill(hotSale(), int(10_000*s.duration.Seconds())); err != nil {
		return nil, err
	}
	before := requests.Load()
	time.Sleep(s.duration)
	result := figures{"rate": rate(int(requests.Load()-before), s.duration)}
	return result, s.await(`SELECT SUM(delivered) FROM sales`, 0) // events must still be waiting
}
