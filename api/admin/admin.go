// Package admin implements the admin listener, which is the private HTTP server for operators. It serves the admin API,
// the web console, the web UI of the task queue (asynq), and the Prometheus metrics.
package admin

import (
	"context"
	"log/slog"
	"net/http"
	"strings"

	"golang.org/x/sync/semaphore"

	"doorbuster/api/auth"
	"doorbuster/api/rest"
	"doorbuster/internal/batch"
	"doorbuster/internal/metrics"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/tasks"
)

// Config contains the dependencies and settings of the admin listener.
type Config struct {
	Store   *store.Store
	Queue   *tasks.Queue
	Servers *store.Servers
	Metrics *metrics.Metrics
	Log     *slog.Logger
	Version string

	// AdminKeys and ViewerKeys contain the secret keys for the admin API, by key name. A viewer key gives read-only
	// access.
	AdminKeys, ViewerKeys map[string]string
	// JWKSURL is the address of the identity provider's public keys. Only the route GET /v1/doctor uses this address,
	// to check that the keys can be fetched.
	JWKSURL string
	// DoorURL is the address at which buyers reach the door, or "" if the address is not known.
	DoorURL string
	// ShopURL is the address at which buyers reach Doorbuster's own shop, or "" if there is no such shop.
	ShopURL string
	// CheckShop returns the doctor's findings about that shop. It is nil if there is no shop.
	CheckShop func(context.Context) []wire.Finding
	// IdentityKey must be the same key that the doors use.
	IdentityKey sale.IdentityKey
}

type admin struct {
	router                *rest.Router
	store                 *store.Store
	log                   *slog.Logger
	doorURL, shopURL      string
	identityKey           sale.IdentityKey
	origins               *http.CrossOriginProtection
	adminKeys, viewerKeys auth.Keys
	readingFile           *semaphore.Weighted
	auditing              *semaphore.Weighted
	downloads             batch.Limiter
}

// New returns the handler of the admin listener.
func New(c Config) http.Handler {
	a := &admin{
		router: rest.New(rest.Config{
			Title: "Doorbuster admin", Version: c.Version, MaxBody: 4 << 20, Log: c.Log,
			Description: "The API for operators, who create and manage sales. " +
				"Send an admin key as a bearer token, or as the password of HTTP Basic authentication. " +
				"A viewer key gives read-only access.",
		}),
		store:       c.Store,
		log:         c.Log,
		doorURL:     c.DoorURL,
		shopURL:     c.ShopURL,
		identityKey: c.IdentityKey,
		origins:     http.NewCrossOriginProtection(),
		adminKeys:   auth.NewKeys(c.AdminKeys),
		viewerKeys:  auth.NewKeys(c.ViewerKeys),
		readingFile: semaphore.NewWeighted(1),
		auditing:    semaphore.NewWeighted(1),
		downloads:   batch.NewLimiter(maxDownloads, maxWaitingDownloads),
	}
	a.router.Section("Sales", "To try the examples, first send the example request that creates a sale. "+
		"All other examples, including the examples of the door's API, affect only that example sale.")
	a.routeSales()
	a.routeSaleChanges()
	a.routePools()
	a.routeItemFiles()
	a.routeWebhook()
	a.router.Section("Orders and buyers", "These routes are for customer support. "+
		"The example requests in this section need their own order. To create that order, open the door's API "+
		"documentation. Send the example request that places an order, but with the Idempotency-Key `for-support`.")
	a.routeOrderList()
	a.routeOrdersAndBuyers()
	a.routeBlocking()
	a.routeOrderChanges()
	a.routeCancellations()
	a.router.Section("Reports", "These routes export data, and check a sale or the whole deployment. "+
		"A viewer key may use every GET route in this section.")
	a.routeActivity()
	a.routeExports()
	a.routeAudit()
	a.routeMonitoring(c)
	getRole := rest.Operation("whoami", "GET /v1/whoami", "Get your key's role: 'operator' or 'viewer'")
	rest.Route(a.router, getRole, a.whoami)
	a.router.Section("Deleting", "These routes delete data permanently. You cannot undo them.")
	a.routeDeletions()
	a.router.AddExamples(examples())
	a.routeConsole()
	a.routeQueueUI(c.Servers.RedisForUI)
	return a
}

type operatorKey struct{}

// operatorOf returns the operator who sent the request. It returns "" if the request was sent with a viewer key.
func operatorOf(ctx context.Context) sale.Actor {
	actor, _ := ctx.Value(operatorKey{}).(sale.Actor)
	return actor
}

func (a *admin) whoami(ctx context.Context, _ *struct{}) (*rest.Body[wire.Whoami], error) {
	role := "operator"
	if operatorOf(ctx) == "" {
		role = "viewer"
	}
	firstDoor, _, _ := strings.Cut(a.doorURL, ",") // the command "rehearse" accepts a list in the same variable
	return rest.Respond(wire.Whoami{Role: role, DoorURL: firstDoor}, nil)
}

func (a *admin) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	rest.ForbidHTTPCaching(w.Header())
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

// authorize checks the request's key, and returns the operator's name for the sale's change log. For an admin key,
// authorize returns the key's name, or the HTTP Basic user name if the key has no name. For a viewer key, authorize
// returns "".
func (a *admin) authorize(r *http.Request) (sale.Actor, error) {
	name, key, basic := r.BasicAuth()
	if !basic {
		key = auth.Bearer(r.Header.Get("Authorization"))
	}
	safeMethod := r.Method == http.MethodGet || r.Method == http.MethodHead
	readOnly := safeMethod && !strings.HasPrefix(r.URL.Path, "/debug/")
	keyName, isAdmin := a.adminKeys.Find(key)
	switch {
	case a.viewerKeys.Contains(key) && readOnly:
		return "", nil
	case a.viewerKeys.Contains(key):
		return "", sale.Errorf(sale.Forbidden, "a viewer key can only read data; use an admin key for this request")
	case !isAdmin:
		return "", sale.Errorf(sale.Unauthenticated,
			"the key is missing or wrong; send an admin key as a bearer token, or as the HTTP Basic password")
	case a.origins.Check(r) != nil:
		// This check prevents cross-site request forgery (CSRF). A browser sends the saved HTTP Basic password even
		// when the request comes from another site's page.
		return "", sale.Errorf(sale.Forbidden,
			"this request came from a web page on another origin, and such requests are not allowed to change data")
	case keyName != "" || a.adminKeys.Contains(name):
		// If the key has a name, use that name instead of the HTTP Basic user name. Also discard a user name that is
		// itself an admin key. Otherwise the secret key would appear in the change log, which read-only users can see.
		name = keyName
	}
	return sale.ByOperator.Named(name), nil
}
