// Package rest is what the door and the admin API share: routing, problem
// documents, keys, and the OpenAPI description with its page.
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
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/go-json-experiment/json"

	"doorbuster/sale"
)

// Patience is how long a request may wait for the stores before it gets a 503.
const Patience = 4500 * time.Millisecond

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
}

var configureHuma = sync.OnceFunc(func() {
	huma.NewError = newError
	huma.ValidateStrictCasing = true
})

// New returns a router with /openapi.json and /docs on it.
func New(c Config) *Router {
	configureHuma()
	r := &Router{mux: http.NewServeMux(), maxBody: c.MaxBody, log: c.Log}
	config := huma.DefaultConfig(c.Title, c.Version)
	config.Info.Description = c.Description
	config.CreateHooks, config.OpenAPIPath, config.DocsPath, config.SchemasPath = nil, "", "", ""
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"bearer": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"bearer": {}}}
	format := huma.Format{
		Marshal:   func(w io.Writer, v any) error { return json.MarshalWrite(w, v) },
		Unmarshal: Decode,
	}
	config.Formats = map[string]huma.Format{"application/json": format, "json": format}
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[sale.Sum](), reflect.TypeFor[int64]())
	config.Transformers = []huma.Transformer{recordProblem}
	r.API = humago.New(r, config)
	r.mux.HandleFunc("/", r.unrouted)
	r.serveDocs()
	r.describeHealth()
	return r
}

// HandleFunc adds a route.
func (r *Router) HandleFunc(pattern string, handler func(http.ResponseWriter, *http.Request)) {
	r.mux.HandleFunc(pattern, handler)
}

// ServeHTTP serves a request. No answer may be stored unless its route says so.
func (r *Router) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	defer r.recoverPanic(w)
	w.Header()["Cache-Control"] = noStore
	if req.ContentLength > r.maxBody {
		r.Fail(w, r.ErrTooLarge())
		return
	}
	r.mux.ServeHTTP(w, req)
}

// ErrTooLarge refuses a body past the listener's limit.
func (r *Router) ErrTooLarge() error {
	return sale.Errorf(sale.TooLarge, "the body is over the limit of %d bytes", r.maxBody)
}

func (r *Router) recoverPanic(w http.ResponseWriter) {
	switch cause := recover(); cause {
	case nil:
	case http.ErrAbortHandler:
		panic(cause)
	default:
		r.Fail(w, fmt.Errorf("%w: %v\n%s", sale.Errorf(sale.Internal, "the server has a fault"), cause, debug.Stack()))
	}
}

// unrouted tells a wrong method from an unknown path.
func (r *Router) unrouted(w http.ResponseWriter, req *http.Request) {
	var allowed []string
	probe := *req
	for _, probe.Method = range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if _, pattern := r.mux.Handler(&probe); pattern != "/" {
			allowed = append(allowed, probe.Method)
		}
	}
	if len(allowed) == 0 {
		r.Fail(w, sale.Errorf(NotFound, "there is no such route; /docs lists them"))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	r.Fail(w, sale.Errorf(MethodNotAllowed, "this route takes %s", strings.Join(allowed, " or ")))
}

// SalePath is the input of a route under one sale.
type SalePath struct {
	Sale string `path:"sale" doc:"The sale's slug"`
}

// Body is an answer that has only a body.
type Body[T any] struct{ Body T }

// Answer returns a handler's answer or its error.
func Answer[T any](body T, err error) (*Body[T], error) {
	if err != nil {
		return nil, err
	}
	return &Body[T]{body}, nil
}

// Route adds an operation whose input huma decodes and validates. It gets
// [Patience] to answer, unless it is [Slow].
func Route[In, Out any](r *Router, op huma.Operation, handler func(context.Context, *In) (*Out, error)) {
	op.MaxBodyBytes = r.maxBody
	timeout, ok := op.Metadata["timeout"].(time.Duration)
	if !ok {
		timeout = Patience
	}
	huma.Register(r.API, op, func(ctx context.Context, in *In) (*Out, error) {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		out, err := handler(ctx, in)
		if err != nil {
			return nil, r.problemOf(err)
		}
		return out, nil
	})
}

// Operation describes a route, given as "METHOD /path".
func Operation(id, route, summary string) huma.Operation {
	method, path, _ := strings.Cut(route, " ")
	return huma.Operation{OperationID: id, Method: method, Path: path, Summary: summary}
}

// Slow gives an operation that long to answer.
func Slow(op huma.Operation, timeout time.Duration) huma.Operation {
	op.Metadata = map[string]any{"timeout": timeout}
	op.Middlewares = append(op.Middlewares, func(ctx huma.Context, next func(huma.Context)) {
		_, w := humago.Unwrap(ctx)
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(timeout + Patience)) // it fails only on a closed connection
		next(ctx)
	})
	return op
}

// Public marks an operation as one that needs no key.
func Public(op huma.Operation) huma.Operation {
	op.Security = []map[string][]string{{}}
	return op
}
