// Package admin serves the operators' listener: the admin API, the console,
// asynq's web UI, and the metrics.
package admin

import (
	"context"
	"log/slog"
	"net/http"
	"strings"

	"golang.org/x/sync/semaphore"

	"doorbuster/api/auth"
	"doorbuster/api/rest"
	"doorbuster/internal/metrics"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/tasks"
)

// Config is what the admin listener needs.
type Config struct {
	Store   *store.Store
	Queue   *tasks.Queue
	Servers *store.Servers
	Metrics *metrics.Metrics
	Log     *slog.Logger
	Version string

	AdminKeys, ViewerKeys map[string]string // by their names
	JWKSURL               string            // the door's, for the doctor
}

type admin struct {
	router                *rest.Router
	store                 *store.Store
	log                   *slog.Logger
	origins               *http.CrossOriginProtection
	adminKeys, viewerKeys auth.Keys
	readingFile           *semaphore.Weighted
	auditing              *semaphore.Weighted
}

// New returns the handler of the admin listener.
func New(c Config) http.Handler {
	a := &admin{
		router: rest.New(rest.Config{
			Title: "Doorbuster admin", Version: c.Version, MaxBody: 4 << 20, Log: c.Log,
			Description: "For operators, who send the admin key. The viewer key may only read.",
		}),
		store:       c.Store,
		log:         c.Log,
		origins:     http.NewCrossOriginProtection(),
		adminKeys:   auth.NewKeys(c.AdminKeys),
		viewerKeys:  auth.NewKeys(c.ViewerKeys),
		readingFile: semaphore.NewWeighted(1),
		auditing:    semaphore.NewWeighted(1),
	}
	a.router.Section("Sales", "Start by creating the example sale. The other examples, the door's too, act only on it.")
	a.routeSales()
	a.routeSaleChanges()
	a.routePools()
	a.routeItemFiles()
	a.router.Section("Orders and buyers", "For support. The door's examples make the order that these look at.")
	a.routeOrdersAndBuyers()
	a.routeOrderChanges()
	a.routeCancellations()
	a.router.Section("Reports", "The viewer key can read all of these.")
	a.routeActivity()
	a.routeExports()
	a.routeAudit()
	a.routeMonitoring(c)
	rest.Route(a.router, rest.Operation("whoami", "GET /v1/whoami", "Get what the key may do"), whoami)
	a.router.Section("Deleting", "None of this can be undone.")
	a.routeDeletions()
	a.router.AddExamples(examples())
	a.routeConsole()
	a.routeQueueUI(c.Servers.Redis)
	return a
}

type operatorKey struct{}

// operatorOf returns who has sent a request, or "" for the viewer.
func operatorOf(ctx context.Context) sale.Actor {
	actor, _ := ctx.Value(operatorKey{}).(sale.Actor)
	return actor
}

func whoami(ctx context.Context, _ *struct{}) (*rest.Body[wire.Whoami], error) {
	if operatorOf(ctx) == "" {
		return rest.Answer(wire.Whoami{Role: "viewer"}, nil)
	}
	return rest.Answer(wire.Whoami{Role: "operator"}, nil)
}

func (a *admin) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	operator, err := a.authorize(r)
	if err != nil {
		if sale.CodeOf(err) == sale.Unauthenticated {
			w.Header().Set("WWW-Authenticate", `Basic realm="Doorbuster", charset="UTF-8"`)
		}
		a.router.Fail(w, err)
		return
	}
	a.router.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), operatorKey{}, operator)))
}

// authorize returns the operator by the key's name or, if that has none, by the Basic user name.
func (a *admin) authorize(r *http.Request) (sale.Actor, error) {
	name, key, basic := r.BasicAuth()
	if !basic {
		key = auth.Bearer(r.Header.Get("Authorization"))
	}
	safeMethod := r.Method == http.MethodGet || r.Method == http.MethodHead
	readOnly := safeMethod && !strings.HasPrefix(r.URL.Path, "/debug/")
	keyName, isAdmin := a.adminKeys.Find(key)
	switch {
	case a.viewerKeys.Have(key) && readOnly:
		return "", nil
	case a.viewerKeys.Have(key):
		return "", sale.Errorf(sale.Forbidden, "the viewer key may only read")
	case !isAdmin:
		return "", sale.Errorf(sale.Unauthenticated, "send the admin key, as a bearer token or as the Basic password")
	case a.origins.Check(r) != nil: // a browser adds a Basic password to any site's requests
		return "", sale.Errorf(sale.Forbidden, "a page on another origin may not change anything")
	case keyName != "" || a.adminKeys.Have(name): // a key may be typed into both fields, and the viewer reads the log
		name = keyName
	}
	return sale.ByOperator.Named(name), nil
}
