package admin

import (
	"context"
	"net/http/pprof"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"doorbuster/api/doctor"
	"doorbuster/api/rest"
	"doorbuster/internal/wire"
)

func (a *admin) routeHealth(c Config) {
	stores := prometheus.NewRegistry()
	stores.MustRegister(doctor.Vitals{Ledger: c.Store.Ledger, Gate: c.Store.Gate, Queue: c.Queue})
	a.router.HandleFunc("GET /metrics",
		promhttp.HandlerFor(prometheus.Gatherers{c.Metrics.Registry, stores}, promhttp.HandlerOpts{MaxRequestsInFlight: 4}).ServeHTTP)

	a.router.HandleFunc("GET /debug/pprof/", pprof.Index) // with no cmdline, since a flag may hold a secret
	a.router.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	a.router.HandleFunc("GET /debug/pprof/trace", pprof.Trace)

	rest.Route(a.router, rest.Slow(rest.Operation("doctor", "GET /v1/doctor", "Check the deployment before a sale"), 30*time.Second),
		func(ctx context.Context, _ *struct{}) (*rest.Body[wire.Checkup], error) {
			return rest.Answer(doctor.Examine(ctx, c.Store.Ledger, c.Redis), nil)
		})
}
