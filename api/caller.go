package api

import (
	"context"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/valyala/fasthttp"

	"doorbuster/api/rest"
	"doorbuster/sale"
	"doorbuster/store/query"
)

// caller is the shop's backend, or else one buyer.
type caller struct {
	backend bool
	key     string // the name of the backend's
	buyer   string
	scopes  string // with spaces between them
	chances int64  // as [sale.Request] has them
}

// actor returns the caller as an order's history names it.
func (c caller) actor() sale.Actor {
	if c.backend {
		return sale.ByBackend.Named(c.key)
	}
	return sale.ByBuyer
}

func (c caller) hasScope(scope string) bool { return slices.Contains(strings.Fields(c.scopes), scope) }

var (
	errNoToken = &sale.Error{
		Code:   sale.Unauthenticated,
		Detail: "send Authorization: Bearer with a buyer token or the API key",
	}
	errTooFast     = &sale.Error{Code: sale.RateLimited, Detail: "this buyer sends too many requests; wait a second"}
	errBackendOnly = &sale.Error{Code: sale.Forbidden, Detail: "only the shop's backend may do this"}
	errNotYours    = &sale.Error{Code: sale.Forbidden, Detail: "only the shop's backend may give chances or early"}
	errOtherBuyer  = &sale.Error{Code: sale.Forbidden, Detail: "buyer must be the token's own sub"}
)

// bearerOf returns the request's token or key, or "".
func bearerOf(ctx *fasthttp.RequestCtx) string {
	return rest.Bearer(string(ctx.Request.Header.Peek("Authorization")))
}

func (d *Door) authenticate(token string) (caller, error) {
	if token == "" {
		return caller{}, errNoToken
	}
	if name, found := d.apiKeys.Find(token); found {
		return caller{backend: true, key: name}, nil
	}
	c, err := d.tokens.buyer(token)
	if err != nil {
		return caller{}, err
	}
	if !d.rates.allow(c.buyer) {
		return caller{}, errTooFast
	}
	return c, nil
}

// actingFor returns the buyer that a request is about, given the one it names.
func (c caller) actingFor(named *string) (string, error) {
	switch {
	case c.backend && named == nil:
		return "", sale.Errorf(sale.InvalidRequest, "buyer is required with the API key")
	case c.backend:
		return *named, sale.CheckName("buyer", *named)
	case named != nil && *named != c.buyer:
		return "", errOtherBuyer
	}
	return c.buyer, nil
}

// visibleOrder returns an order that the caller may see. Another buyer's is not found.
func (d *Door) visibleOrder(ctx context.Context, c caller, id string) (query.PolledOrder, error) {
	parsed, err := sale.ParseOrderID(id)
	if err != nil {
		return query.PolledOrder{}, err
	}
	o, err := d.store.Queries.Poll(ctx, parsed)
	if err != nil {
		return query.PolledOrder{}, err
	}
	if !c.backend && o.Buyer != c.buyer {
		return query.PolledOrder{}, sale.ErrOrderNotFound
	}
	return o, nil
}

type callerKey struct{}

// callerOf returns who has got past an operation's guard.
func callerOf(ctx context.Context) caller {
	c, _ := ctx.Value(callerKey{}).(caller)
	return c
}

func (d *Door) forAll(op huma.Operation) huma.Operation     { return d.guard(op, false) }
func (d *Door) forBackend(op huma.Operation) huma.Operation { return d.guard(op, true) }

// guard lets only authenticated callers reach the operation.
func (d *Door) guard(op huma.Operation, backendOnly bool) huma.Operation {
	if backendOnly {
		op.Description = "For the shop's backend only."
	}
	op.Middlewares = huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
		r, w := humago.Unwrap(ctx)
		c, err := d.authenticate(rest.Bearer(r.Header.Get("Authorization")))
		if err != nil {
			d.router.Fail(w, err)
			return
		}
		if backendOnly && !c.backend {
			d.router.Fail(w, errBackendOnly)
			return
		}
		next(huma.WithValue(ctx, callerKey{}, c))
	}}
	return op
}
