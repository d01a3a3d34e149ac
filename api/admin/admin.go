// Package admin serves the operators' listener: the admin API and asynq's web UI.
package admin

import (
	"log/slog"
	"net/http"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/semaphore"

	"doorbuster/api/rest"
	"doorbuster/internal/sale"
	"doorbuster/store"
	"doorbuster/tasks"
)

// Config is what the admin listener needs.
type Config struct {
	Store   *store.Store
	Queue   *tasks.Queue
	Redis   redis.UniversalClient
	Log     *slog.Logger
	Version string

	AdminKey string
}

type admin struct {
	router   *rest.Router
	store    *store.Store
	log      *slog.Logger
	origins  *http.CrossOriginProtection
	adminKey rest.Key
	auditing *semaphore.Weighted
}

// New returns the handler of the admin listener.
func New(c Config) http.Handler {
	a := &admin{
		router: rest.New(rest.Config{
			Title: "Doorbuster admin", Version: c.Version, MaxBody: 4 << 20, Log: c.Log,
			Description: "For operators, who send the admin key.",
		}),
		store: c.Store, log: c.Log, origins: http.NewCrossOriginProtection(), adminKey: rest.NewKey(c.AdminKey),
		auditing: semaphore.NewWeighted(1),
	}
	a.routeSales()
	a.routeControls()
	a.routeExports()
	a.routeAudit()
	a.routeQueues(c.Redis)
	return a
}

func (a *admin) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if err := a.authorize(r); err != nil {
		if sale.CodeOf(err) == sale.Unauthenticated {
			w.Header().Set("WWW-Authenticate", `Basic realm="Doorbuster", charset="UTF-8"`)
		}
		a.router.Fail(w, err)
		return
	}
	a.router.ServeHTTP(w, r)
}

func (a *admin) authorize(r *http.Request) error {
	key := rest.Bearer(r)
	if _, password, ok := r.BasicAuth(); ok {
		key = password
	}
	switch {
	case !a.adminKey.Matches(key):
		return sale.Errorf(sale.Unauthenticated, "send the admin key, as a bearer token or as the Basic password")
	case a.origins.Check(r) != nil: // a browser adds a Basic password to any site's requests
		return sale.Errorf(sale.Forbidden, "a page on another origin may not change anything")
	}
	return nil
}
