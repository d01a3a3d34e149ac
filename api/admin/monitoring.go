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

	a.router.HandleFunc("GET /debug/pprof/", pprof.Index) // with no cmdline, since a flag may hold a secret
	a.router.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	a.router.HandleFunc("GET /debug/pprof/trace", pprof.Trace)

	target := doctor.Target{
		Servers: c.Servers,
		JWKSURL: c.JWKSURL,
		Open:    func(string) (*store.Store, *tasks.Queue, error) { return c.Store, c.Queue, nil },
	}
	// An examination holds a connection to MySQL for seconds, so those who ask meanwhile share it.
	var doctorRuns singleflight.Group
	runDoctor := func(ctx context.Context, _ *struct{}) (*rest.Body[wire.Checkup], error) {
		shared, err, _ := doctorRuns.Do("", func() (any, error) {
			return doctor.Run(context.WithoutCancel(ctx), target), nil
		})
		checkup, _ := shared.(wire.Checkup)
		return rest.Answer(checkup, err)
	}
	op := rest.Operation("doctor", "GET /v1/doctor", "Check the deployment before a sale")
	rest.Route(a.router, rest.Slow(op, 30*time.Second), runDoctor)
}
