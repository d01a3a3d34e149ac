// Package api is the door: the public HTTP API for buyers and the shop's backend. It authenticates and validates
// requests, and passes new orders to package intake.
package api

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/valyala/fasthttp"

	"doorbuster/api/auth"
	"doorbuster/api/kit"
	"doorbuster/api/rest"
	"doorbuster/intake"
	"doorbuster/internal/batch"
	"doorbuster/internal/metrics"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/store/query"
)

// MaxBody is the maximum size of a request body, in bytes.
const MaxBody = 16 << 10

// Config contains a door's dependencies and settings.
type Config struct {
	Store   *store.Store
	Intake  *intake.Intake
	Metrics *metrics.Metrics
	Log     *slog.Logger
	Version string

	APIKeys      map[string]string // the backend's API keys, by key name
	Tokens       auth.TokenRules
	IdentityKey  sale.IdentityKey
	BuyerRate    int      // the requests per second that each buyer may send with a token; 0 means no limit
	Origins      []string // the origins whose web pages may call the door (CORS)
	MaxLongPolls int      // the limit on concurrent long polls; a poll over the limit gets an immediate response
}

// Door handles the HTTP requests of buyers and the shop's backend.
type Door struct {
	origins     allowedOrigins
	metrics     *requestMetrics
	router      *rest.Router
	store       *store.Store
	intake      *intake.Intake
	pages       *batch.Batcher[struct{}, *page]
	largePages  sync.Map                       // maps the slug of a sale with many items to its *page, for up to 0.25 s
	pageBodies  rest.SharedSet[string]         // keyed by ETag
	listParts   rest.SharedSet[query.ListPart] // the parts of the draws' lists of lots
	calendar    calendar
	shopSales   *shopSales
	identityKey sale.IdentityKey
	apiKeys     auth.Keys
	tokens      *auth.Verifier
	limiter     *rateLimiter

	longPolls    *longPollSlots
	longPollCtx  context.Context // cancelled when the server stops, which ends all long polls
	endLongPolls context.CancelFunc
}

// New returns a door. Call [Door.Close] to stop its background work.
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
		store:       c.Store,
		intake:      c.Intake,
		calendar:    calendar{queries: c.Store.Queries, log: c.Log},
		shopSales:   newShopSales(),
		identityKey: c.IdentityKey,
		apiKeys:     auth.NewKeys(c.APIKeys),
		tokens:      tokens,
		limiter:     newRateLimiter(c.BuyerRate),
		origins:     newAllowedOrigins(c.Origins),
		longPolls:   newLongPollSlots(c.MaxLongPolls),
	}
	d.longPollCtx, d.endLongPolls = context.WithCancel(context.Background())
	d.metrics = newRequestMetrics(c.Metrics, d.router)
	d.router.Section("Ordering", "The routes that a storefront needs to show a sale and take orders.")
	d.routeOrdering()
	d.routeOrderPoll()
	d.routePage()
	d.routeCalendar()
	d.routeTime()
	d.router.Section("Changes and payments",
		"Change, cancel, pay for or refund an existing order. Each of these requests is safe to retry.")
	d.routeOrderCommands()
	d.router.Section("Lists and events", "List sales and orders, and read the events that describe changes to them.")
	d.routeLists()
	d.router.Section("Draws", "Anyone can use these routes to check that a draw (a raffle) was fair. "+
		"The example sale had its draw before anyone ordered, so its list of lots is empty.")
	d.routeDraw()
	d.router.AddExamples(examples())
	if err := kit.Route(d.router); err != nil {
		return nil, err
	}
	return d, nil
}

// Serve handles one request and counts it in the metrics.
func (d *Door) Serve(ctx *fasthttp.RequestCtx) {
	if d.origins.handleCORS(ctx) {
		return
	}
	labels := d.router.Serve(ctx)
	d.metrics.observe(labels, time.Since(ctx.Time()))
}

// Refuse sends an error response when the server could not read a request. The response's CORS header allows every
// origin, because the server may not have read the request's Origin header. Allowing every origin is safe, because the
// response contains no private data.
func (d *Door) Refuse(ctx *fasthttp.RequestCtx, problem *wire.Problem) {
	openToAnyOrigin(&ctx.Response.Header)
	rest.ForbidCaching(&ctx.Response.Header)
	rest.SendProblem(ctx, problem)
	d.metrics.observe(rest.MetricLabels{Outcome: string(problem.Code)}, 0)
}

// EndLongPolls makes all long polls respond immediately, so that the server can stop.
func (d *Door) EndLongPolls() { d.endLongPolls() }

// Close ends the door's background work. Call it after the last request.
func (d *Door) Close() {
	d.tokens.Close()
	d.pages.Wait()
}
