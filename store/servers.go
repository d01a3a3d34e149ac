package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/redis/go-redis/v9"

	"doorbuster/internal/codec"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

// Config says where the data lives.
type Config struct {
	MySQLDSN  string
	SQLite    *sql.DB // if set, it stands in for MySQL, and is closed with the servers
	RedisURL  string
	RedisMode RedisMode
}

// Servers is the clients of MySQL and Redis, which need not have answered yet.
type Servers struct {
	Redis redis.UniversalClient // the queue shares it
	MySQL *ledger.Reader

	ledger *ledger.Ledger
}

// Dial returns the clients, without connecting yet. Its error names the variable that is at fault.
func Dial(c Config, log *slog.Logger) (*Servers, error) {
	client, err := ConnectRedis(c.RedisURL, c.RedisMode)
	if err != nil {
		return nil, fmt.Errorf("DOORBUSTER_REDIS_URL %w", err)
	}
	if c.SQLite != nil {
		l := ledger.OpenSQLite(c.SQLite, log)
		return &Servers{Redis: client, MySQL: &l.Reader, ledger: l}, nil
	}
	l, err := ledger.OpenMySQL(c.MySQLDSN, log)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("DOORBUSTER_MYSQL_DSN %w", err), client.Close())
	}
	return &Servers{Redis: client, MySQL: &l.Reader, ledger: l}, nil
}

// Migrate brings the schema up to date, and returns the installation's id. Several processes may call it at once.
func (s *Servers) Migrate(ctx context.Context) (installation string, err error) {
	return s.ledger.Migrate(ctx)
}

// ErrNoScripts says that Redis answers, but will not run the scripts of the gate.
var ErrNoScripts = errors.New("this Redis refuses Doorbuster's Lua scripts; it must allow EVAL and EVALSHA, " +
	"and the command TIME inside a script")

// TryScript checks that Redis runs a real script of the gate.
func (s *Servers) TryScript(ctx context.Context) error {
	err := gate.TryScript(ctx, s.Redis)
	isRefused := strings.HasPrefix(fmt.Sprint(err), "ERR ") && !redis.IsMaxClientsError(err)
	if isRefused || redis.HasErrorPrefix(err, "NOPERM") {
		return fmt.Errorf("%w: %w", ErrNoScripts, err)
	}
	return err
}

// Close closes the connections.
func (s *Servers) Close() error { return errors.Join(s.ledger.Close(), s.Redis.Close()) }

// Misconfigured reports whether waiting will not mend a server's error.
func Misconfigured(err error) bool {
	if errors.Is(err, codec.ErrLaterVersion) || errors.Is(err, ErrNoScripts) {
		return true
	}
	return ledger.Misconfigured(err) || redisMisconfigured(err) || tlsMisconfigured(err)
}
