// Package api is the door: the HTTP API for buyers and the shop's backend. It
// authenticates, validates, hands an order to the intake, and answers.
package api

import (
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"

	"doorbuster/api/rest"
	"doorbuster/intake"
	"doorbuster/internal/batch"
	"doorbuster/internal/metrics"
	"doorbuster/store"
)

const maxBody = 16 << 10

// Config is what a door needs.
type Config struct {
	Store   *store.Store
	Intake  *intake.Intake
	Metrics *metrics.Metrics
	Log     *slog.Logger
	Version string

	APIKey    string
	Tokens    Tokens
	BuyerRate int      // requests a second for each token's buyer; 0 is no limit
	Origins   []string // of storefronts
}

// Door is the handler of the door's listener.
type Door struct {
	http.Handler
	router     *rest.Router
	store      *store.Store
	intake     *intake.Intake
	pages      *batch.Batcher[struct{}, *page]
	largePages sync.Map // by slug, each for a quarter of a second at most
	apiKey     rest.Key
	tokens     *verifier
	rates      *rates

	waiting  atomic.Int64  // polls that are being held
	stopping chan struct{} // closed when they should end
}

// New returns a door. [Door.Close] ends its background work.
func New(c Config) (*Door, error) {
	tokens, err := newVerifier(c.Tokens, c.Log)
	if err != nil {
		return nil, err
	}
	d := &Door{
		router: rest.New(rest.Config{
			Title: "Doorbuster", Version: c.Version, MaxBody: maxBody, Log: c.Log,
			Description: "The door of a flash sale. Buyers send a JWT, and the shop's backend sends the API key.",
		}),
		store:    c.Store,
		intake:   c.Intake,
		apiKey:   rest.NewKey(c.APIKey),
		tokens:   tokens,
		rates:    newRates(c.BuyerRate),
		stopping: make(chan struct{}),
	}
	d.Handler = allowOrigins(c.Origins, measure(c.Metrics, d.router))
	d.routeOrdering()
	d.routeStatus()
	d.routeLife()
	d.routeLists()
	d.routePage()
	d.routeDraw()
	return d, nil
}

// EndWaits makes every held poll answer now, so that the server can stop.
func (d *Door) EndWaits() { close(d.stopping) }

// Close ends the door's background work. Call it after the last request.
func (d *Door) Close() {
	d.tokens.close()
	d.pages.Wait()
}
