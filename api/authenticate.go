package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/valyala/fasthttp"

	"doorbuster/api/auth"
	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/query"
)

var (
	errNoToken = &sale.Error{
		Code:   sale.Unauthenticated,
		Detail: "send a buyer token or the API key in the header Authorization: Bearer",
	}
	errBackendOnly = &sale.Error{
		Code:   sale.Forbidden,
		Detail: "only the shop's backend may call this route; send the API key instead of a buyer token",
	}
	errBackendOnlyFields = &sale.Error{
		Code:   sale.Forbidden,
		Detail: "only the shop's backend may send the fields 'chances', 'early' and 'identities'",
	}
)

const backendOnlyDescription = "Only the shop's backend may call this route, with an API key."

// bearerOf returns the buyer token or API key in the request's Authorization header, or "" if there is none.
func bearerOf(ctx *fasthttp.RequestCtx) string {
	return auth.Bearer(string(ctx.Request.Header.Peek("Authorization")))
}

func (d *Door) authenticate(token string) (auth.Caller, error) {
	if token == "" {
		return auth.Caller{}, errNoToken
	}
	if name, found := d.apiKeys.Find(token); found {
		return auth.Caller{Backend: true, KeyName: name}, nil
	}
	c, err := d.tokens.Verify(token)
	if err != nil {
		return auth.Caller{}, err
	}
	if wait := d.limiter.admit(c.Buyer); wait > 0 {
		const detail = "this buyer has sent too many requests; try again after the time in the header Retry-After"
		return auth.Caller{}, &sale.Error{Code: sale.RateLimited, Detail: detail, RetryAfter: wait}
	}
	return c, nil
}

// visibleOrder returns the order if the caller is allowed to see it. A buyer who asks for another buyer's order gets
// [sale.ErrOrderNotFound].
func (d *Door) visibleOrder(ctx context.Context, c auth.Caller, id string) (query.PolledOrder, error) {
	parsed, err := d.parseOrderID(ctx, c, id)
	if err != nil {
		return query.PolledOrder{}, err
	}
	o, err := d.store.Queries.Poll(ctx, parsed)
	if err != nil {
		return query.PolledOrder{}, err
	}
	if !c.Backend && o.Buyer != c.Buyer {
		return query.PolledOrder{}, sale.ErrOrderNotFound
	}
	return o, nil
}

type callerKey struct{}

// callerOf returns the authenticated caller that requireAuth has stored in the context.
func callerOf(ctx context.Context) auth.Caller {
	c, _ := ctx.Value(callerKey{}).(auth.Caller)
	return c
}

func (d *Door) forBuyerOrBackend(op huma.Operation) huma.Operation { return d.requireAuth(op, false) }
func (d *Door) forBackend(op huma.Operation) huma.Operation        { return d.requireAuth(op, true) }

// requireAuth adds a middleware to the operation. The middleware refuses unauthenticated callers. If backendOnly is
// true, the middleware also refuses buyers.
func (d *Door) requireAuth(op huma.Operation, backendOnly bool) huma.Operation {
	if backendOnly {
		op.Description = backendOnlyDescription
	}
	op.Middlewares = huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
		// The request's time starts here, because verifying a token may need a call to the identity provider.
		calls, cancel := context.WithTimeout(ctx.Context(), timing.Request)
		defer cancel()
		r, w := humago.Unwrap(ctx)
		c, err := d.authenticate(auth.Bearer(r.Header.Get("Authorization")))
		if err != nil {
			d.router.Fail(w, err)
			return
		}
		if backendOnly && !c.Backend {
			d.router.Fail(w, errBackendOnly)
			return
		}
		next(huma.WithContext(ctx, context.WithValue(calls, callerKey{}, c)))
	}}
	return op
}
