package admin

import (
	"context"
	"net/http/pprof"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/singleflight"

	"doorbuster/api/doctor"
	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/store"
	"doorbuster/tasks"
)

func (a *admin) routeMonitoring(c Config) {
	stores := prometheus.NewRegistry()
	stores.MustRegister(doctor.HealthCollector{Servers: c.Servers, Store: c.Store, Queue: c.Queue})
	gatherers := prometheus.Gatherers{c.Metrics.Registry, stores}
	scrape := promhttp.HandlerFor(gatherers, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
	a.router.HandleFunc("GET /metrics", scrape.ServeHTTP)

	// The handler pprof.Cmdline is left out on purpose, because a command-line flag may contain a secret.
	a.router.HandleFunc("GET /debug/pprof/", pprof.Index)
	a.router.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	a.router.HandleFunc("GET /debug/pprof/trace", pprof.Trace)

	health := rest.Operation("get-health", "GET /v1/health", "Check quickly whether MySQL, Redis and workers respond")
	rest.Route(a.router, health, func(ctx context.Context, _ *struct{}) (*rest.Body[wire.Health], error) {
		return rest.Respond(doctor.Health(ctx, c.Servers, c.Queue), nil)
	})

	target := doctor.Target{
		Servers:   c.Servers,
		JWKSURL:   c.JWKSURL,
		CheckShop: c.CheckShop,
		Open:      func(string) (*store.Store, *tasks.Queue, error) { return c.Store, c.Queue, nil },
	}
	// Each call of doctor.Run uses a MySQL connection for several seconds. To save connections, concurrent requests
	// share the result of one call.
	var doctorRuns singleflight.Group
	runDoctor := func(ctx context.Context, _ *struct{}) (*rest.Body[wire.Checkup], error) {
		shared, err, _ := doctorRuns.Do("", func() (any, error) {
			return doctor.Run(context.WithoutCancel(ctx), target), nil
		})
		checkup, _ := shared.(wire.Checkup)
		return rest.Respond(checkup, err)
	}
	op := rest.Operation("doctor", "GET /v1/doctor", "Check the deployment before a sale")
	op.Description = "Checks MySQL, Redis, the workers, the task queue, the webhook, the identity provider " +
		"and the shop. " +
		"For each problem, the response says what to do. The checks take several seconds, and change nothing."
	rest.Route(a.router, rest.WithTimeout(op, 30*time.Second), runDoctor)
}
