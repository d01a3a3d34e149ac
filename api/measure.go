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
func measure(m *metrics.Metrics, next http.Handler) http.Handler {
	type labels struct{ route, outcome string }
	type series struct {
		count prometheus.Counter
		time  prometheus.Observer
	}
	var known sync.Map // finding a series by its labels takes a lock and two hashes
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start, recorder := time.Now(), &rest.Recorder{ResponseWriter: w}
		next.ServeHTTP(recorder, r)
		found, _ := known.Load(labels{r.Pattern, recorder.Outcome()})
		s, ok := found.(*series)
		if !ok {
			s = &series{m.Requests.WithLabelValues(r.Pattern, recorder.Outcome()), m.Latency.WithLabelValues(r.Pattern)}
			known.Store(labels{r.Pattern, recorder.Outcome()}, s)
		}
		s.count.Inc()
		s.time.Observe(time.Since(start).Seconds())
	})
}
