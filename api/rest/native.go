package rest

import (
	"bytes"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/valyala/fasthttp"

	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// NativeHandler handles a request directly on fasthttp, without huma or net/http. If the handler returns an error, the
// router sends the error response. If the path has a wildcard, such as {sale}, its value is passed in `name`.
// fasthttp reuses a request's buffers after the handler returns. So the handler must copy any bytes that it passes to
// another goroutine.
type NativeHandler func(ctx *fasthttp.RequestCtx, name string) error

type nativeRoute struct {
	pattern, method string
	before, after   []byte // the parts of the path before and after the wildcard
	hasWildcard     bool
	handler         NativeHandler
}

// Native adds an API operation whose handler runs directly on fasthttp, without net/http. op.Responses must describe
// the success responses. The handler needs a fasthttp request, so the operation works only through [Router.Serve], and
// not through [Router.ServeHTTP].
func (r *Router) Native(op huma.Operation, handler NativeHandler) {
	before, rest, hasWildcard := strings.Cut(op.Path, "{")
	wildcard, after, _ := strings.Cut(rest, "}")
	r.natives = append(r.natives, nativeRoute{
		pattern:     op.Method + " " + op.Path,
		method:      op.Method,
		before:      []byte(before),
		after:       []byte(after),
		hasWildcard: hasWildcard,
		handler:     handler,
	})
	// The fast path, nativeRoute.match, does not match HEAD requests or percent-encoded paths. So also add the route to
	// the ServeMux, which handles those requests.
	r.Handle(op, func(w http.ResponseWriter, req *http.Request) {
		adapter, _ := w.(*responseAdapter)
		adapter.code = r.runNative(adapter.ctx, handler, req.PathValue(wildcard))
	})
}

// The method `match` reports whether the request is for this route, and returns the value of the path's wildcard. The
// result is false if the value is empty, starts with a dot, or contains "/" or "%". Such a request goes to
// http.ServeMux, which decodes, redirects or refuses the path.
func (n *nativeRoute) match(method, path []byte) (name []byte, ok bool) {
	name, starts := bytes.CutPrefix(path, n.before)
	name, ends := bytes.CutSuffix(name, n.after)
	if !starts || !ends || string(method) != n.method {
		return nil, false
	}
	if !n.hasWildcard {
		return nil, len(name) == 0
	}
	return name, len(name) > 0 && name[0] != '.' && !bytes.ContainsAny(name, "/%")
}

// MetricLabels contains the labels under which a request is counted in the metrics.
type MetricLabels struct {
	Route   string // the route's pattern, or "" if the request was refused before routing
	Outcome string // the error code, or the HTTP status if the response is not an error
}

// Serve handles a fasthttp request. Caches must not store the response, unless the handler calls [AllowCaching].
func (r *Router) Serve(ctx *fasthttp.RequestCtx) MetricLabels {
	ForbidCaching(&ctx.Response.Header)
	labels := r.dispatch(ctx)
	r.claimBody(ctx)
	return labels
}

func (r *Router) dispatch(ctx *fasthttp.RequestCtx) MetricLabels {
	method, path := ctx.Method(), ctx.URI().PathOriginal()
	for i := range r.natives {
		route := &r.natives[i]
		if name, ok := route.match(method, path); ok {
			code := r.runNative(ctx, route.handler, string(name))
			return MetricLabels{Route: route.pattern, Outcome: outcomeOf(ctx, code)}
		}
	}
	return r.serveAdapted(ctx)
}

// runNative runs the handler. If the handler fails, runNative sends the error response and returns the response's error
// code.
func (r *Router) runNative(ctx *fasthttp.RequestCtx, handler NativeHandler, name string) sale.Code {
	err := runCatchingPanic(ctx, handler, name)
	if err == nil {
		return ""
	}
	problem := r.problemOf(err)
	SendProblem(ctx, problem)
	return problem.Code
}

func runCatchingPanic(ctx *fasthttp.RequestCtx, handler NativeHandler, name string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = panicError(cause)
		}
	}()
	return handler(ctx, name)
}

// outcomeOf returns the label under which the metrics count a response. The label is the error code, or the HTTP status
// if there is no error code. The most frequent statuses are string constants, to avoid an allocation.
func outcomeOf(ctx *fasthttp.RequestCtx, code sale.Code) string {
	status := ctx.Response.StatusCode()
	switch {
	case code != "":
		return string(code)
	case status == http.StatusOK:
		return "200"
	case status == http.StatusAccepted:
		return "202"
	}
	return strconv.Itoa(status)
}

// Outcomes returns the values that [MetricLabels.Outcome] can have for the door's API routes.
func Outcomes() []string {
	outcomes := []string{"200", "202", "304"}
	for _, code := range Codes() {
		outcomes = append(outcomes, string(code))
	}
	return outcomes
}

// Send sets the status, content type and body of a fasthttp response. It copies the body.
func Send(ctx *fasthttp.RequestCtx, status int, mediaType string, body []byte) {
	ctx.SetStatusCode(status)
	ctx.SetContentType(mediaType)
	ctx.SetBody(body)
}

// SendProblem writes an error response to fasthttp.
func SendProblem(ctx *fasthttp.RequestCtx, problem *wire.Problem) {
	for name, values := range problem.GetHeaders() {
		ctx.Response.Header.Set(name, values[0])
	}
	WithBuffer(func(buffer []byte) {
		Send(ctx, problem.Status, wire.ProblemType, wire.AppendProblem(buffer[:0], problem))
	})
}
