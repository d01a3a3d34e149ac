// Package query reads orders and sales for buyers and for the shop's backend. It reads from the gate where it can, and
// otherwise from the ledger through the cache.
package query

import (
	"context"
	"log/slog"
	"math"
	"time"

	"doorbuster/internal/batch"
	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/cached"
	"doorbuster/store/gate"
	"doorbuster/store/internal/parts"
	"doorbuster/store/ledger"
)

// Queries reads orders and sales. The whole process uses one Queries value, so that concurrent reads of orders can
// share round trips to Redis.
type Queries struct {
	ledger *ledger.Ledger
	gate   *gate.Gate
	cached cached.Values
	log    *slog.Logger

	sales                *knownSales
	keyReads, pieceReads batch.Limiter // the two steps of reading a long list of orders
	buyerReads           batch.Limiter // reading a buyer's orders in all sales
	idFilters            *idFilters
	polls                *batch.Batcher[sale.OrderID, pollResult]
	lists                *batch.Batcher[string, gate.BuyerOrders]
	watches              watches
}

func New(p parts.Parts) *Queries {
	q := &Queries{
		ledger: p.Ledger,
		gate:   p.Gate,
		cached: p.Cached,
		log:    p.Log,
	}
	q.sales = newKnownSales(p)
	// Long lists get only a few of the connections to Redis and MySQL. A new list is refused if many lists are waiting.
	// A list that has started must not be refused, so any number of pieces may wait.
	q.keyReads = batch.NewLimiter(1, 200)
	q.pieceReads = batch.NewLimiter(2, math.MaxInt32)
	q.buyerReads = batch.NewLimiter(2, 200)
	q.idFilters = newIDFilters(p.Ledger)
	q.watches.bySale = map[string]*watch{}
	// We read orders from Redis in batches. All of a door's long polls may read their orders at the same time, so the
	// queue of unsent batches ("Waiting") must be long.
	q.polls = batch.New(batch.Limits{Size: gate.MaxBatch, Waiting: 1000, Timeout: timing.GateCall}, q.pollBatch)
	q.lists = batch.New(batch.Limits{Size: gate.MaxBatch / 4, Waiting: 1000, Timeout: timing.GateCall}, q.listBatch)
	return q
}

// Wait blocks until all background reads have finished. Call it after the last query.
func (q *Queries) Wait() {
	q.watches.running.Wait()
	q.polls.Wait()
	q.lists.Wait()
	q.sales.checks.Wait()
}

// Now returns the current time on Redis's clock, which decides when sales start and end.
func (q *Queries) Now() time.Time { return q.gate.Now() }

// EventQuery selects one page of events.
type EventQuery = ledger.EventQuery

// Feed returns the next events of all sales, and the cursor for the next page.
func (q *Queries) Feed(ctx context.Context, query EventQuery) ([]sale.Event, sale.Cursor, error) {
	return q.ledger.Feed(ctx, query)
}
