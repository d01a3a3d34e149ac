package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/redis/go-redis/v9"

	"doorbuster/internal/metrics"
	"doorbuster/store"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
	"doorbuster/tasks"
)

// Connection is one process's way to an installation's data.
type Connection struct {
	Store   *store.Store
	Queue   *tasks.Queue
	Redis   redis.UniversalClient
	Metrics *metrics.Metrics
}

// Connect migrates the database and checks Redis. It waits for servers that are
// not up yet, and gives up at once on what waiting will not mend. A ledger, if
// given, stands in for MySQL.
func Connect(ctx context.Context, s Stores, l *ledger.Ledger, log *slog.Logger) (_ *Connection, err error) {
	l, client, err := s.Open(l, log)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_, _ = l.Close(), client.Close() // the first error is the one to tell
		}
	}()

	installation, err := await(ctx, log, "MySQL", ledger.Misconfigured, func() (string, error) { return l.Migrate(ctx) })
	if err != nil {
		return nil, fmt.Errorf("DOORBUSTER_MYSQL_DSN: %w", err)
	}
	servers, err := await(ctx, log, "Redis", gate.Misconfigured, func() ([]gate.Server, error) { return gate.Servers(ctx, client) })
	switch {
	case err != nil:
		return nil, fmt.Errorf("DOORBUSTER_REDIS_URL: %w", err)
	case slices.ContainsFunc(servers, gate.Server.MayEvict):
		return nil, errors.New("DOORBUSTER_REDIS_URL: this Redis may evict any key; set its maxmemory-policy to noeviction")
	case !servers[0].Suits(s.RedisMode):
		return nil, fmt.Errorf("DOORBUSTER_REDIS_MODE is %s, but the server is in %s mode", s.RedisMode, servers[0].Mode())
	}
	counters := metrics.New()
	shared, err := store.New(l, client, installation, counters, log)
	if err != nil {
		return nil, err
	}
	return &Connection{Store: shared, Queue: tasks.NewQueue(client, installation), Redis: client, Metrics: counters}, nil
}

// Open returns the clients of both stores, without connecting yet.
func (s Stores) Open(standIn *ledger.Ledger, log *slog.Logger) (l *ledger.Ledger, client redis.UniversalClient, err error) {
	if err := s.check(standIn != nil); err != nil {
		return nil, nil, err
	}
	if l = standIn; l == nil {
		if l, err = ledger.OpenMySQL(s.MySQLDSN, log); err != nil {
			return nil, nil, fmt.Errorf("DOORBUSTER_MYSQL_DSN %w", err)
		}
	}
	if client, err = gate.Connect(s.RedisURL, s.RedisMode); err != nil {
		return nil, nil, errors.Join(fmt.Errorf("DOORBUSTER_REDIS_URL %w", err), l.Close())
	}
	return l, client, nil
}

func await[T any](ctx context.Context, log *slog.Logger, server string, hopeless func(error) bool, try func() (T, error)) (T, error) {
	return backoff.Retry(ctx, func() (T, error) {
		result, err := try()
		if hopeless(err) {
			err = backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(500*time.Millisecond)), backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, _ time.Duration) { log.Warn("waiting for "+server, "error", err) }))
}

// Close waits for the work in hand, and closes the connections.
func (c *Connection) Close() {
	c.Store.Wait()
	_, _ = c.Store.Ledger.Close(), c.Redis.Close() // nothing is in flight any more
}
