package api

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"doorbuster/api/rest"
	"doorbuster/internal/metrics"
)

// requestMetrics counts and times requests under their routes' patterns.
type requestMetrics struct {
	metrics *metrics.Metrics
	cache   sync.Map // finding a series by its labels takes a lock and two hashes
}

type series struct {
	count prometheus.Counter
	time  prometheus.Observer
}

func newRequestMetrics(m *metrics.Metrics, router *rest.Router) *requestMetrics {
	initSeries(m, "") // a body that is too large is refused before a route is chosen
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

// initSeries makes a route's series, so that its first requests show as an increase.
func initSeries(m *metrics.Metrics, route string) {
	m.Latency.WithLabelValues(route)
	for _, outcome := range rest.Outcomes() {
		m.Requests.WithLabelValues(route, outcome)
	}
}
