package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/valyala/fasthttp"

	"doorbuster/api/auth"
	"doorbuster/sale"
	"doorbuster/store/query"
)

var (
	errNoToken = &sale.Error{
		Code:   sale.Unauthenticated,
		Detail: "send Authorization: Bearer with a buyer token or the API key",
	}
	errRateLimited       = &sale.Error{Code: sale.RateLimited, Detail: "this buyer sends too many requests; wait a second"}
	errBackendOnly       = &sale.Error{Code: sale.Forbidden, Detail: "only the shop's backend may do this"}
	errBackendOnlyFields = &sale.Error{Code: sale.Forbidden, Detail: "only the shop's backend may give chances or early"}
)

// bearerOf returns the request's token or key, or "".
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
	if !d.limiter.allow(c.Buyer) {
		return auth.Caller{}, errRateLimited
	}
	return c, nil
}

// visibleOrder returns an order that the caller may see. Another buyer's is not found.
func (d *Door) visibleOrder(ctx context.Context, c auth.Caller, id string) (query.PolledOrder, error) {
	parsed, err := sale.ParseOrderID(id)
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

// callerOf returns who has got past an operation's guard.
func callerOf(ctx context.Context) auth.Caller {
	c, _ := ctx.Value(callerKey{}).(auth.Caller)
	return c
}

func (d *Door) forBuyerOrBackend(op huma.Operation) huma.Operation { return d.requireAuth(op, false) }
func (d *Door) forBackend(op huma.Operation) huma.Operation        { return d.requireAuth(op, true) }

// requireAuth lets only authenticated callers reach the operation.
func (d *Door) requireAuth(op huma.Operation, backendOnly bool) huma.Operation {
	if backendOnly {
		op.Description = "For the shop's backend only."
	}
	op.Middlewares = huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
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
		next(huma.WithValue(ctx, callerKey{}, c))
	}}
	return op
}
