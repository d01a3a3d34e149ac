package api

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"doorbuster/api/rest"
	"doorbuster/internal/metrics"
)

// requestMetrics counts requests and measures their latency, for each route pattern.
type requestMetrics struct {
	metrics *metrics.Metrics
	// cache maps a rest.MetricLabels to a *series. A lookup in the Prometheus client would be slower, because that
	// lookup takes a lock and computes two hashes.
	cache sync.Map
}

type series struct {
	count prometheus.Counter
	time  prometheus.Observer
}

func newRequestMetrics(m *metrics.Metrics, router *rest.Router) *requestMetrics {
	initSeries(m, "") // a request with an oversized body is refused before routing, so its route label is ""
	router.OnRoute(func(route string) { initSeries(m, route) })
	return &requestMetrics{metrics: m}
}

func (m *requestMetrics) observe(labels rest.MetricLabels, took time.Duration) {
	found, _ := m.cache.Load(labels)
	s, ok := found.(*series)
	if !ok {
		s = &series{
			count: m.metrics.Requests.WithLabelValues(labels.Route, labels.Outcome),
			time:  m.metrics.Latency.WithLabelValues(labels.Route),
		}
		m.cache.Store(labels, s)
	}
	s.count.Inc()
	s.time.Observe(took.Seconds())
}

// initSeries creates all Prometheus series for a route, and sets each series to 0. Prometheus needs an earlier value to
// compute an increase. Without the initial 0, Prometheus would miss the route's first requests.
func initSeries(m *metrics.Metrics, route string) {
	m.Latency.WithLabelValues(route)
	for _, outcome := range rest.Outcomes() {
		m.Requests.WithLabelValues(route, outcome)
	}
}
