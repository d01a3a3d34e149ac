package app

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"doorbuster/internal/metrics"
	"doorbuster/store"
	"doorbuster/tasks"
)

// Connection contains one process's clients for MySQL, Redis and the task queue.
type Connection struct {
	*store.Servers
	Store   *store.Store
	Queue   *tasks.Queue
	Metrics *metrics.Metrics

	installation string
	log          *slog.Logger
}

// Dial creates the clients for MySQL and Redis, but sends no request yet. The connection's Store and Queue are nil
// until [Connection.Open] is called. If sqlite is not nil, that database replaces MySQL.
func Dial(s Stores, sqlite *sql.DB, log *slog.Logger) (*Connection, error) {
	if err := s.check(sqlite != nil); err != nil {
		return nil, err
	}
	config := store.Config{MySQLDSN: s.MySQLDSN, SQLite: sqlite, RedisURL: s.RedisURL, RedisMode: s.RedisMode}
	servers, err := store.Dial(config, log)
	if err != nil {
		return nil, err
	}
	return &Connection{Servers: servers, Metrics: metrics.New(), log: log}, nil
}

// Open creates the connection's Store and Queue. The argument is the installation ID from the database. This ID keeps
// the Redis keys of different Doorbuster installations separate.
func (c *Connection) Open(installation string) (_ *store.Store, _ *tasks.Queue, err error) {
	c.installation = installation
	c.Queue = tasks.NewQueue(c.Redis, installation)
	c.Store, err = store.New(c.Servers, installation, c.Metrics, c.log)
	return c.Store, c.Queue, err
}

// Connect checks the configuration of Redis, and migrates the data in MySQL and Redis. If a server is not running yet,
// Connect waits for that server. If waiting cannot help, for example because a password is wrong, Connect fails
// immediately.
func Connect(ctx context.Context, s Stores, sqlite *sql.DB, log *slog.Logger) (*Connection, error) {
	c, err := Dial(s, sqlite, log)
	if err != nil {
		return nil, err
	}
	if err := c.prepare(ctx, s.RedisMode); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// The method `prepare` must check Redis before it migrates MySQL. A migration makes all processes of the older release
// stop writing. If the Redis check failed after the migration, the new process would not start either. No process could
// then take orders.
func (c *Connection) prepare(ctx context.Context, mode store.RedisMode) error {
	if err := c.checkRedis(ctx, mode); err != nil {
		return err
	}
	var installation string
	err := c.waitFor(ctx, "MySQL", func() (err error) {
		installation, err = c.Migrate(ctx)
		return err
	})
	if err != nil {
		return fmt.Errorf("DOORBUSTER_MYSQL_DSN: %w", err)
	}
	if _, _, err := c.Open(installation); err != nil {
		return err
	}
	// ReadClock reads the time from Redis. An error is harmless here, because doors and workers read that time again
	// several times a second.
	_ = c.Store.ReadClock(ctx)
	removeOldGates := func() error { return c.Store.Gates.RemoveOldGates(ctx) }
	// After each failed attempt, waitFor logs "waiting for " followed by this text.
	return c.waitFor(ctx, "MySQL and Redis, which are needed to upgrade old data", removeOldGates)
}

func (c *Connection) checkRedis(ctx context.Context, mode store.RedisMode) error {
	var masters []store.RedisServer
	err := c.waitFor(ctx, "Redis", func() (err error) {
		masters, err = c.RedisMasters(ctx)
		return err
	})
	switch {
	case err != nil:
		return fmt.Errorf("DOORBUSTER_REDIS_URL: %w", err)
	case slices.ContainsFunc(masters, store.RedisServer.MayEvict):
		return errors.New("DOORBUSTER_REDIS_URL: when its memory is full, this Redis could delete permanent keys; " +
			"set maxmemory-policy to noeviction")
	case !masters[0].Suits(mode):
		return fmt.Errorf("DOORBUSTER_REDIS_MODE is %s, but the server is in %s mode", mode, masters[0].Mode())
	}
	if err := c.waitFor(ctx, "Redis", func() error { return c.TryScript(ctx) }); err != nil {
		return fmt.Errorf("DOORBUSTER_REDIS_URL: %w", err)
	}
	return nil
}

func (c *Connection) waitFor(ctx context.Context, what string, try func() error) error {
	attempt := func() (struct{}, error) {
		err := try()
		if store.Misconfigured(err) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}
	_, err := backoff.Retry(ctx, attempt,
		backoff.WithBackOff(backoff.NewConstantBackOff(500*time.Millisecond)),
		backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, _ time.Duration) { c.log.Warn("waiting for "+what, "error", err) }),
	)
	return err
}

// Close waits for the store's work in progress, and then closes the connections.
func (c *Connection) Close() {
	if c.Store != nil {
		c.Store.Wait()
	}
	_ = c.Servers.Close() // all work has finished, so a failed close loses no data
}
