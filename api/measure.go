package api

import (
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"doorbuster/api/rest"
	"doorbuster/internal/metrics"
)

// measure counts and times each request under its route's pattern.
func measure(m *metrics.Metrics, router *rest.Router) http.Handler {
	startAtZero(m, "") // a body that is too large is refused before a route is chosen
	router.OnRoute(func(route string) { startAtZero(m, route) })

	type labels struct{ route, outcome string }
	type series struct {
		count prometheus.Counter
		time  prometheus.Observer
	}
	var known sync.Map // finding a series by its labels takes a lock and two hashes
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		recorder := &rest.Recorder{ResponseWriter: w}
		router.ServeHTTP(recorder, r)

		key := labels{route: r.Pattern, outcome: recorder.Outcome()}
		found, _ := known.Load(key)
		s, ok := found.(*series)
		if !ok {
			s = &series{
				count: m.Requests.WithLabelValues(key.route, key.outcome),
				time:  m.Latency.WithLabelValues(key.route),
			}
			known.Store(key, s)
		}
		s.count.Inc()
		s.time.Observe(time.Since(start).Seconds())
	})
}

// startAtZero makes a route's series, so that its first requests show as an increase.
func startAtZero(m *metrics.Metrics, route string) {
	m.Latency.WithLabelValues(route)
	for _, outcome := range rest.Outcomes() {
		m.Requests.WithLabelValues(route, outcome)
	}
}
