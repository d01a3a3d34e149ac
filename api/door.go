// Package api is the door: the HTTP API for buyers and the shop's backend. It
// authenticates, validates, hands an order to the intake, and answers.
package api

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"doorbuster/api/auth"
	"doorbuster/api/kit"
	"doorbuster/api/rest"
	"doorbuster/intake"
	"doorbuster/internal/batch"
	"doorbuster/internal/metrics"
	"doorbuster/internal/wire"
	"doorbuster/store"
)

// MaxBody bounds a request's body.
const MaxBody = 16 << 10

// Config is what a door needs.
type Config struct {
	Store   *store.Store
	Intake  *intake.Intake
	Metrics *metrics.Metrics
	Log     *slog.Logger
	Version string

	APIKeys      map[string]string // by their names
	Tokens       auth.TokenRules
	BuyerRate    int      // requests a second for each token's buyer; 0 is no limit
	Origins      []string // of storefronts
	MaxLongPolls int      // past which polls are answered at once
}

// Door is the handler of the door's listener.
type Door struct {
	origins    allowedOrigins
	metrics    *requestMetrics
	router     *rest.Router
	store      *store.Store
	intake     *intake.Intake
	pages      *batch.Batcher[struct{}, *page]
	largePages sync.Map // by slug, each for a quarter of a second at most
	apiKeys    auth.Keys
	tokens     *auth.Verifier
	limiter    *rateLimiter

	longPolls    atomic.Int64 // polls
	maxLongPolls int64
	longPollCtx  context.Context // ends when they should
	endLongPolls context.CancelFunc
}

// New returns a door. [Door.Close] ends its background work.
func New(c Config) (*Door, error) {
	tokens, err := auth.NewVerifier(c.Tokens, c.Log)
	if err != nil {
		return nil, err
	}
	d := &Door{
		router: rest.New(rest.Config{
			Title: "Doorbuster", Version: c.Version, MaxBody: MaxBody, Log: c.Log,
			Description: introduction,
		}),
		store:        c.Store,
		intake:       c.Intake,
		apiKeys:      auth.NewKeys(c.APIKeys),
		tokens:       tokens,
		limiter:      newRateLimiter(c.BuyerRate),
		origins:      newAllowedOrigins(c.Origins),
		maxLongPolls: int64(c.MaxLongPolls),
	}
	d.longPollCtx, d.endLongPolls = context.WithCancel(context.Background())
	d.metrics = newRequestMetrics(c.Metrics, d.router)
	d.router.Section("Ordering", "All that a storefront needs.")
	d.routeOrdering()
	d.routeOrderPoll()
	d.routePage()
	d.router.Section("An order's life", "Changing, cancelling and paying. Each is safe to send again.")
	d.routeOrderCommands()
	d.router.Section("Lists and events", "What has happened.")
	d.routeLists()
	d.router.Section("Draws", "Anyone may check one. The example sale has none, so give the slug of one that has.")
	d.routeDraw()
	d.router.AddExamples(examples())
	if err := kit.Route(d.router); err != nil {
		return nil, err
	}
	return d, nil
}

// Serve answers a request.
func (d *Door) Serve(ctx *fasthttp.RequestCtx) {
	if d.origins.handleCORS(ctx) {
		return
	}
	labels := d.router.Serve(ctx)
	d.metrics.observe(labels, time.Since(ctx.Time()))
}

// Refuse answers a request that could not be read. Its origin may be lost with the rest, and the answer says
// nothing of anyone, so any page may read it.
func (d *Door) Refuse(ctx *fasthttp.RequestCtx, problem *wire.Problem) {
	openToAnyOrigin(&ctx.Response.Header)
	ctx.Response.Header.Set("Cache-Control", "no-store")
	rest.SendProblem(ctx, problem)
	d.metrics.observe(rest.MetricLabels{Outcome: string(problem.Code)}, 0)
}

// EndLongPolls makes every held poll answer now, so that the server can stop.
func (d *Door) EndLongPolls() { d.endLongPolls() }

// Close ends the door's background work. Call it after the last request.
func (d *Door) Close() {
	d.tokens.Close()
	d.pages.Wait()
}
