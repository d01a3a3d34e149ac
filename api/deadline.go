package api

import (
	"context"
	"time"

	"github.com/valyala/fasthttp"

	"doorbuster/api/auth"
	"doorbuster/internal/timing"
)

// withDeadline returns a context that ends when the request has used up its time, which is [timing.Request].
func withDeadline(ctx *fasthttp.RequestCtx) (context.Context, context.CancelFunc) {
	return context.WithDeadline(context.Background(), ctx.Time().Add(timing.Request))
}

// contextFor returns the context for the first Redis and MySQL calls of a frequent request about the given sale. A long
// poll does not use this context for its wait.
//
// Most of these requests need no deadline, because the functions that they call already limit their time to
// [timing.Request]. A deadline would only make these requests slower. But a request gets a deadline if it has an extra
// step, so that the time for that step counts too. There are three such steps:
//   - The door checks a slug that it has not seen yet.
//   - The door may have to check that a token from the shop is valid for the sale.
//   - The door has already waited for the identity provider's keys, in order to verify the token.
func (d *Door) contextFor(ctx *fasthttp.RequestCtx, c auth.Caller, slug string) (context.Context, context.CancelFunc) {
	const noticeableWait = 100 * time.Millisecond
	if !d.store.Queries.IsKnownSale(slug) || c.ShopOnly || time.Since(ctx.Time()) > noticeableWait {
		return withDeadline(ctx)
	}
	return context.Background(), func() {}
}
