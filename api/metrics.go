package api

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"doorbuster/api/rest"
	"doorbuster/internal/metrics"
)

// meter counts and times requests under their routes' patterns.
type meter struct {
	metrics *metrics.Metrics
	known   sync.Map // finding a series by its labels takes a lock and two hashes
}

type series struct {
	count prometheus.Counter
	time  prometheus.Observer
}

func newMeter(m *metrics.Metrics, router *rest.Router) *meter {
	startAtZero(m, "") // a body that is too large is refused before a route is chosen
	router.OnRoute(func(route string) { startAtZero(m, route) })
	return &meter{metrics: m}
}

func (m *meter) observe(served rest.Served, took time.Duration) {
	found, _ := m.known.Load(served)
	s, ok := found.(*series)
	if !ok {
		s = &series{
			count: m.metrics.Requests.WithLabelValues(served.Route, served.Outcome),
			time:  m.metrics.Latency.WithLabelValues(served.Route),
		}
		m.known.Store(served, s)
	}
	s.count.Inc()
	s.time.Observe(took.Seconds())
}

// startAtZero makes a route's series, so that its first requests show as an increase.
func startAtZero(m *metrics.Metrics, route string) {
	m.Latency.WithLabelValues(route)
	for _, outcome := range rest.Outcomes() {
		m.Requests.WithLabelValues(route, outcome)
	}
}
