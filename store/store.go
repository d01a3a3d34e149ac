// Package store connects to MySQL and Redis, and assembles the services that work on them. Other packages may read the
// ledger directly, but they change the ledger and the gates only through these services.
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

// Store is one installation's data, with one service for each job.
type Store struct {
	Ledger       *ledger.Reader
	Commands     *command.Runner
	Reservations *reservation.Reserver
	Queries      *query.Queries
	Gates        *gatesync.Syncer
	Schedule     *schedule.Scheduler
	Heartbeats   *heartbeat.Writer
	BackOffice   *backoffice.Office

	// Outdated is cancelled when the store finds data that a later release has written. From then on, the store
	// reserves and commits nothing. The context's cause explains this.
	Outdated context.Context

	ledger *ledger.Ledger
	gate   *gate.Gate
	cache  *cache.Cache
}

// New returns the store for servers whose database has been migrated. It does no I/O.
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

// ClaimDelivery takes the lease for sending a sale's events to the webhook.
func (s *Store) ClaimDelivery(ctx context.Context, slug string, lease time.Duration) (*ledger.Delivery, error) {
	return s.ledger.ClaimDelivery(ctx, slug, lease)
}

// ReadClock measures Redis's clock, which decides when a sale starts, ends and is drawn. It has a short timeout.
func (s *Store) ReadClock(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timing.BestEffortCall/2)
	defer cancel()
	return s.gate.ReadClock(ctx)
}

// Now returns the time on Redis's clock, based on the last measurement.
func (s *Store) Now() time.Time { return s.gate.Now() }

// Wait returns when all running work has finished. Call it after the last use.
func (s *Store) Wait() {
	s.Commands.Wait()
	s.Queries.Wait()
	s.cache.Wait()
}
