// Package store joins the ledger, the gate and the cache. It carries a command
// to the ledger and its outcome to the gate, keeps each gate in step with its
// journal, and falls back to the ledger for what a gate cannot answer.
package store

import (
	"log/slog"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"doorbuster/internal/batch"
	"doorbuster/internal/metrics"
	"doorbuster/sale"
	"doorbuster/store/cache"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

// MaxCommands bounds one transaction.
const MaxCommands = 1000

// GateTimeout bounds a batch of calls to the gate, its wait in line included.
const GateTimeout = 2500 * time.Millisecond

// Store is one installation's data. Reads that need only one of its parts go
// straight to that part; changes always go through [Store.Commit].
type Store struct {
	Ledger *ledger.Ledger
	Gate   *gate.Gate

	log     *slog.Logger
	metrics *metrics.Metrics
	cache   *cache.Cache
	cached  families

	commits      *batch.Batcher[sale.Command, outcome]
	publications *batch.Batcher[ledger.Commit, struct{}]
	publishing   sync.WaitGroup
	polls        *batch.Batcher[sale.OrderID, poll]
}

// New returns the store of a migrated ledger.
func New(l *ledger.Ledger, client redis.UniversalClient, installation string, m *metrics.Metrics, log *slog.Logger) (*Store, error) {
	g, err := gate.New(client, installation)
	if err != nil {
		return nil, err
	}
	s := &Store{Ledger: l, Gate: g, log: log, metrics: m, cache: cache.New(client, installation, m.Cache, log)}
	s.cached = newFamilies(s.cache, l)
	// With many busy sales, few transactions at once make each of them large.
	// A commit may have to outwait a frozen process's hold on the sale's lock.
	s.commits = batch.New(batch.Limits{Size: MaxCommands, Waiting: 128, Running: 2, Timeout: 10 * time.Second}, s.commit)
	s.publications = batch.New(batch.Limits{Size: 8, Waiting: 8, Timeout: GateTimeout}, s.publish)
	s.polls = batch.New(batch.Limits{Size: gate.MaxBatch, Waiting: 32, Timeout: GateTimeout}, s.poll)
	return s, nil
}

// Wait returns when the work in hand is done. Call it after the last use.
func (s *Store) Wait() {
	s.commits.Wait()
	s.publishing.Wait()
	s.publications.Wait()
	s.polls.Wait()
	s.cache.Wait()
}
