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

// responseAdapter is an http.ResponseWriter that writes to a fasthttp response. We do not use fasthttp's own adapter,
// for two reasons. It gives the handler buffers that fasthttp later reuses. It also does not report the route or the
// error code, which our metrics need.
type responseAdapter struct {
	ctx     *fasthttp.RequestCtx
	header  http.Header
	started bool
	code    sale.Code // the error code of the response, or "" if the response is not an error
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

// serveAdapted converts a fasthttp request to net/http, and serves it with the router's http.ServeMux.
func (r *Router) serveAdapted(ctx *fasthttp.RequestCtx) MetricLabels {
	adapter := &responseAdapter{ctx: ctx, header: http.Header{}}
	request, err := requestOf(ctx)
	if err != nil {
		WriteProblem(adapter, Problem(http.StatusBadRequest, sale.InvalidRequest, "the request's URL is malformed"))
		return MetricLabels{Outcome: string(adapter.code)}
	}
	r.route(adapter, request)
	return MetricLabels{Route: request.Pattern, Outcome: outcomeOf(ctx, adapter.code)}
}

// requestOf copies a fasthttp request into an http.Request. The copy's context is never cancelled. Each API operation
// sets its own timeout instead.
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

// recordCode stores the problem's error code in w, for the metrics. It does nothing unless w is a responseAdapter.
func recordCode(w http.ResponseWriter, problem *wire.Problem) {
	if adapter, ok := w.(*responseAdapter); ok {
		adapter.code = problem.Code
	}
}

// recordProblem is a hook that the API framework (huma) calls before it writes a response body. If the response is an
// error, recordProblem saves the error code for the metrics. The response is not changed.
func recordProblem(ctx huma.Context, _ string, response any) (any, error) {
	if problem, ok := response.(*wire.Problem); ok {
		_, w := humago.Unwrap(ctx)
		recordCode(w, problem)
	}
	return response, nil
}
