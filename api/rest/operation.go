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

// SalePath is the input of a route whose path contains a sale's slug.
type SalePath struct {
	Sale string `path:"sale" doc:"The sale's slug"`
}

// Body describes a response that has a body and no custom headers. Handlers return this type to "huma", the library
// that this package uses to build REST APIs.
type Body[T any] struct{ Body T }

// Respond wraps a value in a [Body] for a handler to return. If err is not nil, Respond returns only the error.
func Respond[T any](body T, err error) (*Body[T], error) {
	if err != nil {
		return nil, err
	}
	return &Body[T]{Body: body}, nil
}

// Route adds an API operation. The huma library decodes and validates the operation's input. The handler's timeout is
// [timing.Request], unless [WithTimeout] has set a different timeout.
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
		var out *Out
		run := func() (err error) {
			out, err = handler(ctx, in)
			return err
		}
		var err error
		if op.Metadata["large"] != nil {
			err = r.RunLarge(ctx, run)
		} else {
			err = run()
		}
		if err != nil {
			return nil, r.problemOf(err)
		}
		return out, nil
	})
}

// Handle adds an operation whose handler parses the request itself. op.Responses must describe the success responses.
func (r *Router) Handle(op huma.Operation, handler http.HandlerFunc) {
	op.Responses = r.withProblem(op.Responses)
	r.API.OpenAPI().AddOperation(&op)
	r.HandleFunc(op.Method+" "+op.Path, handler)
}

// HandleWithResponses calls [WithResponses] to describe the success responses, and then calls [Router.Handle].
func (r *Router) HandleWithResponses(
	op huma.Operation, content map[string]*huma.MediaType, statuses map[int]string, handler http.HandlerFunc,
) {
	r.Handle(WithResponses(op, content, statuses), handler)
}

// WithResponses sets the operation's success responses. statuses maps each HTTP status to its description, and all the
// responses have the same content type and schema.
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

// WithTimeout sets the timeout of an operation that needs more time than the default.
func WithTimeout(op huma.Operation, timeout time.Duration) huma.Operation {
	op.Metadata = map[string]any{"timeout": timeout}
	op.Middlewares = append(op.Middlewares, func(ctx huma.Context, next func(huma.Context)) {
		_, w := humago.Unwrap(ctx)
		deadline := time.Now().Add(timeout + timing.Request)
		_ = http.NewResponseController(w).SetWriteDeadline(deadline) // fails only if the connection is closed
		next(ctx)
	})
	return op
}

// Large marks an operation whose handler may need megabytes of memory to build its response. A server runs only a few
// such handlers at once. Do not combine Large with [WithTimeout], because one slow handler would delay the rest.
func Large(op huma.Operation) huma.Operation {
	op.Metadata = map[string]any{"large": true}
	return op
}

// RunLarge runs work that counts against the same limit as the handlers of [Large] operations.
func (r *Router) RunLarge(ctx context.Context, work func() error) error {
	if err := r.largeReads.Enter(ctx); err != nil {
		return err
	}
	defer r.largeReads.Leave()
	return work()
}

// Public marks an operation in the OpenAPI document as needing no authentication.
func Public(op huma.Operation) huma.Operation {
	op.Security = []map[string][]string{{}}
	return op
}
