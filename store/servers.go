package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"

	"doorbuster/internal/codec"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

// Config contains the connection settings for MySQL and Redis.
type Config struct {
	MySQLDSN  string
	SQLite    *sql.DB // if set, this database replaces MySQL, and Servers.Close closes it
	RedisURL  string
	RedisMode RedisMode
}

// Servers contains the clients for MySQL and Redis. The clients may not have connected yet.
type Servers struct {
	Redis redis.UniversalClient // the task queue uses this client too
	// RedisForUI is a separate client for the task queue's web UI, which needs its own hooks.
	RedisForUI redis.UniversalClient
	MySQL      *ledger.Reader

	ledger *ledger.Ledger
}

// Dial creates the clients, but does not connect yet. If a setting is invalid, the error message contains the name of
// the setting's environment variable.
func Dial(c Config, log *slog.Logger) (*Servers, error) {
	client, err := ConnectRedis(c.RedisURL, c.RedisMode)
	if err != nil {
		return nil, fmt.Errorf("DOORBUSTER_REDIS_URL %w", err)
	}
	s := &Servers{Redis: client}
	s.RedisForUI, _ = ConnectRedis(c.RedisURL, c.RedisMode) // the same settings have just been accepted
	if c.SQLite != nil {
		s.ledger = ledger.OpenSQLite(c.SQLite, log)
	} else if s.ledger, err = ledger.OpenMySQL(c.MySQLDSN, log); err != nil {
		return nil, errors.Join(fmt.Errorf("DOORBUSTER_MYSQL_DSN %w", err), client.Close(), s.RedisForUI.Close())
	}
	s.MySQL = &s.ledger.Reader
	return s, nil
}

// Migrate brings the database schema up to date, and returns the installation's ID. Several processes may call it at
// once.
func (s *Servers) Migrate(ctx context.Context) (installation string, err error) {
	return s.ledger.Migrate(ctx)
}

// ExtraPool returns the database connections for tables that are not part of the ledger.
func (s *Servers) ExtraPool() *sqlx.DB { return s.ledger.ExtraPool() }

// MigrateExtra brings tables that are not part of the ledger up to date. The files must contain the folders
// migrations/mysql and migrations/sqlite.
func (s *Servers) MigrateExtra(ctx context.Context, files fs.FS, versionTable string) error {
	return s.ledger.MigrateExtra(ctx, ledger.Schema{Files: files, VersionTable: versionTable})
}

// ErrNoScripts means that Redis is reachable, but refuses to run the gate's Lua scripts.
var ErrNoScripts = errors.New("this Redis refuses Doorbuster's Lua scripts; it must allow EVAL and EVALSHA, " +
	"and the command TIME inside a script")

// TryScript runs one of the gate's Lua scripts, to check that Redis allows the scripts.
func (s *Servers) TryScript(ctx context.Context) error {
	err := gate.TryScript(ctx, s.Redis)
	isRefused := strings.HasPrefix(fmt.Sprint(err), "ERR ") && !redis.IsMaxClientsError(err)
	if isRefused || redis.HasErrorPrefix(err, "NOPERM") {
		return fmt.Errorf("%w: %w", ErrNoScripts, err)
	}
	return err
}

// Close closes the connections to MySQL and Redis.
func (s *Servers) Close() error {
	return errors.Join(s.ledger.Close(), s.Redis.Close(), s.RedisForUI.Close())
}

// Misconfigured reports whether a wrong configuration caused the given MySQL or Redis error. In that case, a retry will
// not help.
func Misconfigured(err error) bool {
	if errors.Is(err, codec.ErrLaterVersion) || errors.Is(err, ErrNoScripts) {
		return true
	}
	return ledger.Misconfigured(err) || redisMisconfigured(err) || tlsMisconfigured(err)
}
