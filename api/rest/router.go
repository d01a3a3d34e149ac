// Package rest is what the door and the admin API share: routing, problem
// documents, keys, and the OpenAPI description with its page.
package rest

import (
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

	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// Config describes one listener's API.
type Config struct {
	Title, Description, Version string
	MaxBody                     int64
	Log                         *slog.Logger
}

// Router serves one listener's routes.
type Router struct {
	API     huma.API
	mux     *http.ServeMux
	maxBody int64
	log     *slog.Logger

	largeBodies map[string]bool // the paths whose handlers bound their own
	section     string          // of the description
	operations  []*huma.Operation

	natives  []nativeRoute
	patterns []string
	onRoute  func(pattern string)
}

var configureHuma = sync.OnceFunc(func() {
	huma.NewError = newError
	huma.ValidateStrictCasing = true
	huma.DefaultArrayNullable = false // our encoder writes a nil slice as []
})

// New returns a router with /openapi.json and /docs on it.
func New(c Config) *Router {
	configureHuma()
	r := &Router{mux: http.NewServeMux(), maxBody: c.MaxBody, log: c.Log, largeBodies: map[string]bool{}}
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

	// serveDocs takes the place of huma's own pages, and answers carry no $schema link.
	config.OpenAPIPath = ""
	config.DocsPath = ""
	config.SchemasPath = ""
	config.CreateHooks = nil

	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"bearer": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"bearer": {}}}

	format := huma.Format{
		Marshal:   func(w io.Writer, v any) error { return json.MarshalWrite(w, v) },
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

// HandleFunc adds a route.
func (r *Router) HandleFunc(pattern string, handler func(http.ResponseWriter, *http.Request)) {
	r.mux.HandleFunc(pattern, handler)
	r.patterns = append(r.patterns, pattern)
	if r.onRoute != nil {
		r.onRoute(pattern)
	}
}

// AllowLargeBodies leaves it to the handler of a path to bound them.
func (r *Router) AllowLargeBodies(path string) { r.largeBodies[path] = true }

// OnRoute calls notice with the pattern of each route that the router has, and of each that it gets later.
func (r *Router) OnRoute(callback func(pattern string)) {
	r.onRoute = callback
	for _, pattern := range r.patterns {
		callback(pattern)
	}
}

// ServeHTTP serves a request. No answer may be stored unless its route says so.
func (r *Router) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	defer r.recoverPanic(w)
	w.Header().Set("Cache-Control", "no-store")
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
	case http.ErrAbortHandler: // a handler's way to break off an answer, which net/http must see
		panic(cause)
	default:
		r.Fail(w, panicError(cause))
	}
}

// panicError returns the error of a panic. The caller sees only its start, and the log all of it.
func panicError(cause any) error {
	internal := sale.Errorf(sale.Internal, "the server has a fault")
	return fmt.Errorf("%w: %v\n%s", internal, cause, debug.Stack())
}

// serveUnmatched tells a wrong method from an unknown path.
func (r *Router) serveUnmatched(w http.ResponseWriter, req *http.Request) {
	allowed := r.allowedMethods(req)
	if len(allowed) == 0 {
		r.Fail(w, sale.Errorf(NotFound, "there is no such route; /docs lists them"))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	r.Fail(w, sale.Errorf(MethodNotAllowed, "this route takes %s", strings.Join(allowed, " or ")))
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
