// Package store is the only way to the ledger, the gate and the cache. It carries a command to the ledger and
// its outcome to the gate, keeps each gate in step with its journal, and falls back to the ledger for what a
// gate cannot answer.
package store

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"doorbuster/internal/batch"
	"doorbuster/internal/codec"
	"doorbuster/internal/metrics"
	"doorbuster/internal/timing"
	"doorbuster/sale"
	"doorbuster/store/cache"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

// MaxCommands bounds one transaction. A command that records a large order counts as several.
const MaxCommands = 1000

// Store is one installation's data. Every change goes through [Store.Commit].
type Store struct {
	ledger    *ledger.Ledger
	gate      *gate.Gate
	cache     *cache.Cache
	cached    families
	idFilters *idFilters

	log     *slog.Logger
	metrics *metrics.Metrics

	commits      *batch.Batcher[sale.Command, outcome]
	publications *batch.Batcher[[]ledger.Commit, struct{}]
	publishing   sync.WaitGroup
	recording    sync.WaitGroup
	rounds       *batch.Batcher[ReceiptName, step]
	recordings   *batch.Batcher[string, recorded]
	failures     *saleFailures
	writes       writeWatch
	polls        *batch.Batcher[sale.OrderID, poll]
	watches      watches

	outdated context.Context // ends when the data turns out to be a later release's
}

// New returns the store on servers whose database has been migrated. It does no I/O.
func New(servers *Servers, installation string, m *metrics.Metrics, log *slog.Logger) (*Store, error) {
	g, err := gate.New(servers.Redis, installation)
	if err != nil {
		return nil, err
	}
	s := &Store{ledger: servers.ledger, gate: g, idFilters: newIDFilters(servers.ledger), log: log, metrics: m}
	s.watches.bySale = map[string]*watch{}
	s.cache = cache.New(servers.Redis, installation, m.Cache, log)
	s.cached = newFamilies(s.cache, s.ledger)

	// With many busy sales, few transactions at once make each of them large.
	s.commits = batch.New(batch.Limits{Size: MaxCommands, Waiting: 128, Running: 2, Timeout: timing.Commit}, s.commit)
	s.commits.Weigh = weigh
	s.rounds = batch.New(batch.Limits{Size: 20_000, Waiting: 128, Timeout: timing.Commit}, s.round)
	s.rounds.Interval = roundInterval
	s.recordings = batch.New(batch.Limits{Size: 10_000, Waiting: 4, Running: 2, Timeout: timing.Commit}, s.recordSale)
	s.failures = newSaleFailures()
	s.publications = batch.New(batch.Limits{Size: 8, Waiting: 8, Timeout: timing.GateCall}, s.publish)
	// All of a door's held polls may be woken at once.
	s.polls = batch.New(batch.Limits{Size: gate.MaxBatch, Waiting: 1000, Timeout: timing.GateCall}, s.poll)

	for _, reason := range []sale.Code{sale.SoldOut, sale.LimitReached, sale.SaleEnded, sale.Rejected} {
		m.Rollbacks.WithLabelValues(string(reason)) // so that the first one shows as an increase
	}
	outdated, retire := context.WithCancelCause(context.Background())
	s.outdated = outdated
	s.ledger.OnLaterVersion = func() { retire(codec.ErrLaterVersion) }
	s.ledger.GateNow = g.Now
	s.gate.OnLaterVersion = s.ledger.OnLaterVersion
	return s, nil
}

// Outdated returns a context that ends, for good, when the store meets the data of a later release. It then
// reserves and commits nothing more. The context's cause says so.
func (s *Store) Outdated() context.Context { return s.outdated }

// ReadClock measures Redis's clock, by which sales start, end and are drawn. It does not wait long.
func (s *Store) ReadClock(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timing.BestEffortCall/2)
	defer cancel()
	return s.gate.ReadClock(ctx)
}

// Now returns the time by Redis's clock, as it was last measured.
func (s *Store) Now() time.Time { return s.gate.Now() }

// Wait returns when the work in hand is done. Call it after the last use.
func (s *Store) Wait() {
	s.recording.Wait()
	s.rounds.Wait()
	s.recordings.Wait()
	s.commits.Wait()
	s.publishing.Wait()
	s.publications.Wait()
	s.watches.running.Wait()
	s.polls.Wait()
	s.cache.Wait()
}
