// Package rest contains the HTTP code that the door and the admin API share: routing, error responses, the OpenAPI
// document and the /docs page.
package rest

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"reflect"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/go-json-experiment/json"

	"doorbuster/internal/batch"
	"doorbuster/internal/timing"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// Config describes the API of one HTTP server: the door or the admin listener.
type Config struct {
	Title, Description, Version string
	MaxBody                     int64
	Log                         *slog.Logger
}

// Router serves the routes of one HTTP server, and builds the server's OpenAPI document.
type Router struct {
	API     huma.API
	mux     *http.ServeMux
	maxBody int64
	log     *slog.Logger

	largeBodies map[string]bool // paths for which the handler, not the router, limits the body size
	section     string          // new operations are added to this section of the documentation
	operations  []*huma.Operation

	budget        sendBudget
	largeRequests batch.Limiter
	largeReads    batch.Limiter

	natives  []nativeRoute
	patterns []string
	onRoute  func(pattern string)
}

// Decoding a request body needs many times the body's size in memory. So a server handles at most maxLargeRequests
// requests at once whose bodies may be larger than smallRequest bytes.
const (
	smallRequest     = 16 << 10
	maxLargeRequests = 2
)

// maxLargeReads is how many handlers of [Large] operations a server runs at once.
const maxLargeReads = 4

// maxWaiting is how many requests may wait because of maxLargeRequests or maxLargeReads. Further requests get 503.
const maxWaiting = 500

var configureHuma = sync.OnceFunc(func() {
	huma.NewError = newError
	huma.ValidateStrictCasing = true
	huma.DefaultArrayNullable = false // our JSON encoder writes a nil slice as [], never as null
})

// New returns a router that already serves /openapi.json and /docs.
func New(c Config) *Router {
	configureHuma()
	r := &Router{mux: http.NewServeMux(), maxBody: c.MaxBody, log: c.Log, largeBodies: map[string]bool{}}
	r.largeRequests = batch.NewLimiter(maxLargeRequests, maxWaiting)
	r.largeReads = batch.NewLimiter(maxLargeReads, maxWaiting)
	r.API = humago.New(r, humaConfig(c))
	r.API.OpenAPI().OnAddOperation = append(r.API.OpenAPI().OnAddOperation, r.addToSection)
	r.describeCodes()
	r.HandleFunc("/", r.serveUnmatched)
	r.serveDocs()
	r.describeHealth()
	return r
}

func humaConfig(c Config) huma.Config {
	config := huma.DefaultConfig(c.Title, c.Version)
	config.Info.Description = c.Description

	// Disable huma's documentation routes, because serveDocs adds our own routes. Also disable the "$schema" link that
	// huma adds to responses.
	config.OpenAPIPath = ""
	config.DocsPath = ""
	config.SchemasPath = ""
	config.CreateHooks = nil

	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"bearer": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"bearer": {}}}

	format := huma.Format{
		// Write the body with one call, so that the budget for large responses sees the body's whole size.
		Marshal: func(w io.Writer, v any) error {
			body, err := json.Marshal(v)
			if err == nil {
				_, _ = w.Write(body) // fails only if the client has disconnected
			}
			return err
		},
		Unmarshal: Decode,
	}
	config.Formats = map[string]huma.Format{JSON: format, "json": format}
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[sale.Sum](), reflect.TypeFor[int64]())
	for _, metadata := range []reflect.Type{reflect.TypeFor[sale.Metadata](), reflect.TypeFor[wire.Texts]()} {
		config.Components.Schemas.RegisterTypeAlias(metadata, reflect.TypeFor[map[string]string]())
	}
	config.Transformers = []huma.Transformer{recordProblem}
	return config
}

// HandleFunc adds a route without describing it in the OpenAPI document.
func (r *Router) HandleFunc(pattern string, handler func(http.ResponseWriter, *http.Request)) {
	r.mux.HandleFunc(pattern, handler)
	r.patterns = append(r.patterns, pattern)
	if r.onRoute != nil {
		r.onRoute(pattern)
	}
}

// AllowLargeBodies disables the router's limit on the body size for a path. The path's handler must apply its own
// limit.
func (r *Router) AllowLargeBodies(path string) { r.largeBodies[path] = true }

// OnRoute calls callback once for each route, with the route's pattern. This includes routes that are added later.
func (r *Router) OnRoute(callback func(pattern string)) {
	r.onRoute = callback
	for _, pattern := range r.patterns {
		callback(pattern)
	}
}

// ServeHTTP handles a net/http request. Caches must not store the response.
func (r *Router) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	ForbidHTTPCaching(w.Header())
	if isLarge := req.ContentLength > smallRequest || req.ContentLength < 0; isLarge && !r.largeBodies[req.URL.Path] {
		ctx, cancel := context.WithTimeout(req.Context(), timing.Request)
		defer cancel()
		if err := r.largeRequests.Enter(ctx); err != nil {
			r.Fail(w, err)
			return
		}
		defer r.largeRequests.Leave()
	}
	r.route(budgetedWriter{ResponseWriter: w, budget: &r.budget}, req)
}

func (r *Router) route(w http.ResponseWriter, req *http.Request) {
	defer r.recoverPanic(w)
	if req.ContentLength > r.maxBody && !r.largeBodies[req.URL.Path] {
		r.Fail(w, TooLarge(r.maxBody))
		return
	}
	r.mux.ServeHTTP(w, req)
}

func (r *Router) recoverPanic(w http.ResponseWriter) {
	cause := recover()
	switch cause {
	case nil:
	case http.ErrAbortHandler: // net/http must receive this panic, so that it aborts the response
		panic(cause)
	default:
		r.Fail(w, panicError(cause))
	}
}

// panicError converts a recovered panic to an error. The HTTP client sees only a general message. The log gets the
// panic's value and the stack trace.
func panicError(cause any) error {
	internal := sale.Errorf(sale.Internal, "the server had an internal error; its log has the details")
	return fmt.Errorf("%w: %v\n%s", internal, cause, debug.Stack())
}

// serveUnmatched handles a request that matches no route. It responds with 405 if the path exists for another method,
// and with 404 otherwise.
func (r *Router) serveUnmatched(w http.ResponseWriter, req *http.Request) {
	allowed := r.allowedMethods(req)
	if len(allowed) == 0 {
		r.Fail(w, sale.Errorf(NotFound, "there is no such route; see /docs for the list of routes"))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	r.Fail(w, sale.Errorf(MethodNotAllowed, "the HTTP method for this path must be %s", strings.Join(allowed, " or ")))
}

// allowedMethods returns the methods that have a route at the request's path.
func (r *Router) allowedMethods(req *http.Request) []string {
	var allowed []string
	probe := *req
	methods := []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
	for _, method := range methods {
		probe.Method = method
		if _, pattern := r.mux.Handler(&probe); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	return allowed
}
