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

// NativeHandler answers on fasthttp itself, or returns an error to be answered. name is the value of the one
// wildcard in its path. fasthttp uses a request's bytes again, so whatever a batch may keep must be a copy.
type NativeHandler func(ctx *fasthttp.RequestCtx, name string) error

type nativeRoute struct {
	pattern, method string
	before, after   []byte // the path, around its wildcard
	handler         NativeHandler
}

// Native adds an operation that only [Router.Serve] can serve, and whose successes are in op.Responses.
func (r *Router) Native(op huma.Operation, handler NativeHandler) {
	before, rest, _ := strings.Cut(op.Path, "{")
	wildcard, after, _ := strings.Cut(rest, "}")
	r.natives = append(r.natives, nativeRoute{
		pattern: op.Method + " " + op.Path,
		method:  op.Method,
		before:  []byte(before),
		after:   []byte(after),
		handler: handler,
	})
	// The mux finds it for a HEAD, or a path with escapes.
	r.Handle(op, func(w http.ResponseWriter, req *http.Request) {
		adapter, _ := w.(*responseAdapter)
		adapter.code = r.runNative(adapter.ctx, handler, req.PathValue(wildcard))
	})
}

// match takes only a plain name. Anything else is for the mux to unescape, redirect or refuse.
func (n *nativeRoute) match(method, path []byte) (name []byte, ok bool) {
	name, starts := bytes.CutPrefix(path, n.before)
	name, ends := bytes.CutSuffix(name, n.after)
	if !starts || !ends || string(method) != n.method {
		return nil, false
	}
	return name, len(name) > 0 && name[0] != '.' && !bytes.ContainsAny(name, "/%")
}

// MetricLabels is what a request is counted under.
type MetricLabels struct {
	Route   string // its pattern, or "" if it was refused before one was chosen
	Outcome string // a problem's code, or else the status
}

// Serve serves a request that fasthttp has read. No answer may be stored unless its route says so.
func (r *Router) Serve(ctx *fasthttp.RequestCtx) MetricLabels {
	ctx.Response.Header.Add("Cache-Control", "no-store")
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

// runNative returns the code of the problem that it has answered with, if any.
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

// outcomeOf does not allocate for the statuses that a crowd gets.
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

// Outcomes returns what a [MetricLabels] request to the door's API may come to.
func Outcomes() []string {
	outcomes := []string{"200", "202", "304"}
	for _, code := range Codes() {
		outcomes = append(outcomes, string(code))
	}
	return outcomes
}

// Send answers with a copy of the body.
func Send(ctx *fasthttp.RequestCtx, status int, mediaType string, body []byte) {
	ctx.SetStatusCode(status)
	ctx.SetContentType(mediaType)
	ctx.SetBody(body)
}

// SendProblem answers with a problem document.
func SendProblem(ctx *fasthttp.RequestCtx, problem *wire.Problem) {
	for name, values := range problem.GetHeaders() {
		ctx.Response.Header.Set(name, values[0])
	}
	WithBuffer(func(buffer []byte) {
		Send(ctx, problem.Status, wire.ProblemType, wire.AppendProblem(buffer[:0], problem))
	})
}
