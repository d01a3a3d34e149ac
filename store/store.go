// Package store connects to MySQL and Redis, and creates the services that use both servers. Other packages may read
// the ledger directly. To change the ledger or a gate, other packages must call one of the services.
package store

import (
	"context"
	"log/slog"
	"time"

	"doorbuster/internal/codec"
	"doorbuster/internal/metrics"
	"doorbuster/internal/timing"
	"doorbuster/store/backoffice"
	"doorbuster/store/cache"
	"doorbuster/store/cached"
	"doorbuster/store/command"
	"doorbuster/store/gate"
	"doorbuster/store/gatesync"
	"doorbuster/store/heartbeat"
	"doorbuster/store/internal/parts"
	"doorbuster/store/ledger"
	"doorbuster/store/query"
	"doorbuster/store/reservation"
	"doorbuster/store/schedule"
)

// Store gives access to the data of one Doorbuster installation in MySQL and Redis. Each exported field handles one
// kind of work, such as commands or queries.
type Store struct {
	Ledger       *ledger.Reader
	Commands     *command.Runner
	Reservations *reservation.Reserver
	Queries      *query.Queries
	Gates        *gatesync.Syncer
	Schedule     *schedule.Scheduler
	Heartbeats   *heartbeat.Writer
	BackOffice   *backoffice.Office

	// Outdated is a context that is cancelled when the store finds data written by a newer release of Doorbuster. From
	// then on, the store refuses to reserve units or to commit changes. [context.Cause] returns the error to report.
	Outdated context.Context

	ledger *ledger.Ledger
	gate   *gate.Gate
	cache  *cache.Cache
}

// New returns a Store that uses the servers. The database must already be migrated. New does no I/O.
func New(servers *Servers, installation string, m *metrics.Metrics, log *slog.Logger) (*Store, error) {
	g, err := gate.New(servers.Redis, installation, log)
	if err != nil {
		return nil, err
	}
	l := servers.ledger
	outdated, markOutdated := context.WithCancelCause(context.Background())
	l.OnLaterVersion = func() { markOutdated(codec.ErrLaterVersion) }
	l.GateNow = g.Now
	g.OnLaterVersion = l.OnLaterVersion

	s := &Store{Ledger: &l.Reader, Outdated: outdated, ledger: l, gate: g}
	s.cache = cache.New(servers.Redis, installation, m.Cache, log)
	p := parts.Parts{Ledger: l, Gate: g, Cached: cached.New(s.cache, l), Log: log, Metrics: m, Outdated: outdated}
	s.Commands = command.New(p)
	s.Queries = query.New(p)
	s.Reservations = reservation.New(p, s.Queries)
	s.Gates = gatesync.New(p, s.Commands)
	s.BackOffice = backoffice.New(p, s.Commands, s.Gates, s.Queries)
	s.Schedule = schedule.New(p, s.Commands, s.Gates, s.BackOffice)
	s.Heartbeats = heartbeat.New(p)
	return s, nil
}

// ClaimDelivery takes the lease for sending a sale's events to the webhook. Only one worker at a time can have this
// lease.
func (s *Store) ClaimDelivery(ctx context.Context, slug string, lease time.Duration) (*ledger.Delivery, error) {
	return s.ledger.ClaimDelivery(ctx, slug, lease)
}

// ReadClock measures the difference between Redis's clock and the local clock, and saves the difference for
// [Store.Now]. It uses a short timeout. A sale's start, end and draw all follow Redis's clock.
func (s *Store) ReadClock(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timing.BestEffortCall/2)
	defer cancel()
	return s.gate.ReadClock(ctx)
}

// Now estimates the current time on Redis's clock, based on the most recent reading of that clock. It does no I/O.
func (s *Store) Now() time.Time { return s.gate.Now() }

// Wait blocks until the store's background goroutines have finished. Call it after the last use of the store.
func (s *Store) Wait() {
	s.Commands.Wait()
	s.Queries.Wait()
	s.cache.Wait()
}
