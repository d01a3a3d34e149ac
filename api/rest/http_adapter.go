package rest

import (
	"bytes"
	"context"
	"net/http"
	"net/url"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/valyala/fasthttp"

	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// responseAdapter takes the answer of a net/http handler to fasthttp. fasthttp's own adaptor would do neither of two
// things that we need: it lends the handler bytes that are used again, and does not tell the route or the code.
type responseAdapter struct {
	ctx     *fasthttp.RequestCtx
	header  http.Header
	started bool
	code    sale.Code // of the problem that it has answered with
}

func (adapter *responseAdapter) Header() http.Header { return adapter.header }

func (adapter *responseAdapter) WriteHeader(status int) {
	if adapter.started {
		return
	}
	adapter.started = true
	adapter.ctx.SetStatusCode(status)
	for name, values := range adapter.header {
		adapter.ctx.Response.Header.Del(name)
		for _, value := range values {
			adapter.ctx.Response.Header.Add(name, value)
		}
	}
}

func (adapter *responseAdapter) Write(body []byte) (int, error) {
	adapter.WriteHeader(http.StatusOK)
	return adapter.ctx.Write(body)
}

// serveAdapted serves a request through the mux.
func (r *Router) serveAdapted(ctx *fasthttp.RequestCtx) MetricLabels {
	adapter := &responseAdapter{ctx: ctx, header: http.Header{}}
	request, err := requestOf(ctx)
	if err != nil {
		WriteProblem(adapter, Problem(http.StatusBadRequest, sale.InvalidRequest, "the request's address is malformed"))
		return MetricLabels{Outcome: string(adapter.code)}
	}
	r.ServeHTTP(adapter, request)
	return MetricLabels{Route: request.Pattern, Outcome: outcomeOf(ctx, adapter.code)}
}

// requestOf returns a copy of the request. Its context never ends, since each operation has a deadline of its own.
func requestOf(ctx *fasthttp.RequestCtx) (*http.Request, error) {
	target, err := url.ParseRequestURI(string(ctx.RequestURI()))
	if err != nil {
		return nil, err
	}
	body := bytes.NewReader(bytes.Clone(ctx.PostBody()))
	request, err := http.NewRequestWithContext(context.Background(), string(ctx.Method()), "", body)
	if err != nil {
		return nil, err
	}
	request.URL = target
	request.Host = string(ctx.Host())
	for name, value := range ctx.Request.Header.All() {
		request.Header.Add(string(name), string(value))
	}
	return request, nil
}

// recordCode notes a problem's code, if w is a bridge.
func recordCode(w http.ResponseWriter, problem *wire.Problem) {
	if adapter, ok := w.(*responseAdapter); ok {
		adapter.code = problem.Code
	}
}

// recordProblem does the same for the answers that huma writes, and leaves them unchanged.
func recordProblem(ctx huma.Context, _ string, response any) (any, error) {
	if problem, ok := response.(*wire.Problem); ok {
		_, w := humago.Unwrap(ctx)
		recordCode(w, problem)
	}
	return response, nil
}
