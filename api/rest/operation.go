package rest

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"doorbuster/internal/timing"
)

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
	return &Body[T]{Body: body}, nil
}

// Route adds an operation whose input huma decodes and validates. It gets
// [timing.Request] to answer, unless it is [Slow].
func Route[In, Out any](r *Router, op huma.Operation, handler func(context.Context, *In) (*Out, error)) {
	op.MaxBodyBytes = r.maxBody
	op.Responses = r.withProblem(op.Responses)
	timeout, ok := op.Metadata["timeout"].(time.Duration)
	if !ok {
		timeout = timing.Request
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

// Handle adds an operation whose handler reads the request itself, and whose successes are in op.Responses.
func (r *Router) Handle(op huma.Operation, handler http.HandlerFunc) {
	op.Responses = r.withProblem(op.Responses)
	r.API.OpenAPI().AddOperation(&op)
	r.HandleFunc(op.Method+" "+op.Path, handler)
}

// Plain is [Router.Handle] for an operation each of whose statuses answers with the same content.
func (r *Router) Plain(
	op huma.Operation, content map[string]*huma.MediaType, statuses map[int]string, handler http.HandlerFunc,
) {
	r.Handle(WithResponses(op, content, statuses), handler)
}

// WithResponses gives an operation those statuses, each with the same content.
func WithResponses(op huma.Operation, content map[string]*huma.MediaType, statuses map[int]string) huma.Operation {
	op.Responses = Responses{}
	for status, description := range statuses {
		op.Responses[strconv.Itoa(status)] = &huma.Response{Description: description, Content: content}
	}
	return op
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
		deadline := time.Now().Add(timeout + timing.Request)
		_ = http.NewResponseController(w).SetWriteDeadline(deadline) // it fails only on a closed connection
		next(ctx)
	})
	return op
}

// Public marks an operation as one that needs no key.
func Public(op huma.Operation) huma.Operation {
	op.Security = []map[string][]string{{}}
	return op
}
