package api

import (
	"net/http"
	"time"

	"doorbuster/api/rest"
	"doorbuster/internal/metrics"
)

// measure counts and times each request under its route's pattern.
func measure(m *metrics.Metrics, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start, recorder := time.Now(), &rest.Recorder{ResponseWriter: w}
		next.ServeHTTP(recorder, r)
		m.Requests.WithLabelValues(r.Pattern, recorder.Outcome()).Inc()
		m.Latency.WithLabelValues(r.Pattern).Observe(time.Since(start).Seconds())
	})
}
