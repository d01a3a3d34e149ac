// Package ledger stores sales, orders, journals and receipts in MySQL. It is the source of truth for stock and limits.
//
// The package's SQL is also valid in SQLite, which the demo and the tests use (the embedded mode). Hints that only
// MySQL needs are written inside /*! … */ comments, which MySQL executes and SQLite ignores.
package ledger

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"

	"doorbuster/internal/timing"
	"doorbuster/internal/trust"
)

// Reader is the read-only part of the ledger.
//
// API reads have their own connection pool, so they cannot use up the connections that commands need.
type Reader struct {
	db    *sqlx.DB // the connection pool for commands and background jobs
	reads *sqlx.DB // the connection pool for the reads that API requests need

	nowMillis string // an SQL expression for the database's current time, in Unix milliseconds
	// forUpdate and skipLocked are the SQL clauses that lock the selected rows. They are empty for SQLite, where a
	// transaction locks the whole database.
	forUpdate, skipLocked string
	// thenByNumber extends an ORDER BY clause for the index by_deadline, so that it sorts equal deadlines by sequence
	// number. It is empty for MySQL. There the index already has that sequence, because the index ends with the
	// primary key. But if the clause names the number, MySQL reads and sorts all matching rows.
	thenByNumber string
	// onDuplicate starts the clause that turns an INSERT into an update if the row exists. In that clause, the format
	// newValue refers to the value that the INSERT has for a column.
	onDuplicate, newValue string
	log                   *slog.Logger

	// OnLaterVersion is called whenever the ledger finds that a newer release of Doorbuster has migrated the database.
	OnLaterVersion func()
	// GateNow returns the current time according to the gate's clock, which is the clock of Redis.
	GateNow func() time.Time
}

// Ledger reads and writes the database. Only the store package and its subpackages get a Ledger. Other packages get a
// [Reader].
//
// Receipts are written through their own connection pool. So a receipt can be written even while all connections for
// commands are waiting for locks.
type Ledger struct {
	Reader

	receipts *sqlx.DB // the connection pool for writing receipts
	shared   *sqlx.DB // the connection pool for multi-sale transactions; its connections have a short lock timeout
	extra    *sqlx.DB // the connection pool for tables that are not part of the ledger
	migrate  func(context.Context, Schema) error
}

const (
	commandConns = 13
	sharedConns  = 1
	readConns    = 8
	receiptConns = 2
	extraConns   = 8

	// MaxConnections is the total size of the connection pools of one process, if it also runs the shop.
	MaxConnections = commandConns + sharedConns + readConns + receiptConns + extraConns
)

// ErrBadDSN means that the MySQL DSN is invalid. The message does not quote the DSN, because a DSN contains a password.
var ErrBadDSN = errors.New("must have the form user:password@tcp(host:3306)/database")

// OpenMySQL returns a ledger that uses MySQL or MariaDB. It does not connect until the first query.
func OpenMySQL(dsn string, log *slog.Logger) (*Ledger, error) {
	config, err := mysql.ParseDSN(dsn)
	if err != nil || config.DBName == "" {
		return nil, ErrBadDSN
	}
	trust.Extend(config.TLS)
	config.Logger = driverLog{log}
	config.ParseTime = true
	config.Loc = time.UTC
	config.InterpolateParams = true
	config.RejectReadOnly = true
	config.ClientFoundRows = true
	config.Timeout = 2 * time.Second
	if err := config.Apply(mysql.Charset("utf8mb4", "")); err != nil {
		return nil, fmt.Errorf("choosing the character set: %w", err)
	}

	withTimeouts := config.Clone()
	withTimeouts.ReadTimeout = timing.Commit
	withTimeouts.WriteTimeout = timing.Commit
	connector, err := mysql.NewConnector(withTimeouts)
	if err != nil {
		return nil, ErrBadDSN
	}
	pool := func(idleTimeout, lockWait time.Duration, size int) *sqlx.DB {
		return newPool(sessionConnector{connector, idleTimeout, lockWait}, size)
	}
	return &Ledger{
		Reader: Reader{
			db:             pool(timing.SessionIdleTimeout, timing.LockWait, commandConns),
			reads:          pool(timing.ReadSessionIdleTimeout, timing.LockWait, readConns),
			forUpdate:      ` FOR UPDATE`,
			skipLocked:     ` FOR UPDATE SKIP LOCKED`,
			onDuplicate:    ` ON DUPLICATE KEY UPDATE `,
			newValue:       `VALUES(%s)`,
			nowMillis:      `TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)) DIV 1000`,
			log:            log,
			OnLaterVersion: func() {},
			GateNow:        time.Now,
		},
		receipts: pool(timing.SessionIdleTimeout, timing.LockWait, receiptConns),
		shared:   pool(timing.SessionIdleTimeout, timing.SharedLockWait, sharedConns),
		extra:    pool(timing.SessionIdleTimeout, timing.LockWait, extraConns),
		migrate:  func(ctx context.Context, s Schema) error { return migrateMySQL(ctx, config, s) },
	}, nil
}

// OpenSQLite returns a ledger that uses an open SQLite database. Closing the ledger closes db. Configure db to start
// transactions with BEGIN IMMEDIATE, which locks the whole database. The ledger needs this lock because SQLite, unlike
// MySQL, cannot lock a single sale's row.
func OpenSQLite(db *sql.DB, log *slog.Logger) *Ledger {
	shared := sqlx.NewDb(db, "sqlite")
	return &Ledger{
		Reader: Reader{
			db:             shared,
			reads:          shared,
			thenByNumber:   ", n",
			onDuplicate:    ` ON CONFLICT DO UPDATE SET `,
			newValue:       `excluded.%s`,
			nowMillis:      `CAST(unixepoch('subsec') * 1000 AS INTEGER)`,
			log:            log,
			OnLaterVersion: func() {},
			GateNow:        time.Now,
		},
		receipts: shared,
		shared:   shared,
		extra:    shared,
		migrate: func(ctx context.Context, s Schema) error {
			return s.migrate(ctx, db, goose.DialectSQLite3, "sqlite")
		},
	}
}

func newPool(c driver.Connector, size int) *sqlx.DB {
	db := sqlx.NewDb(sql.OpenDB(c), "mysql")
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	db.SetConnMaxIdleTime(timing.IdleConnection)
	db.SetConnMaxLifetime(timing.ConnectionLifetime)
	return db
}

// sessionConnector sets the timeouts and the isolation level on each new MySQL connection.
type sessionConnector struct {
	driver.Connector
	idleTimeout time.Duration // the time without a statement after which MySQL closes the connection
	lockWait    time.Duration
}

func (s sessionConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := s.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	execer, ok := conn.(driver.ExecerContext)
	if !ok {
		return nil, errors.Join(errors.New("the MySQL driver cannot run statements"), conn.Close())
	}
	const timeouts = `SET autocommit = 1, wait_timeout = %[1]d, net_read_timeout = %[2]d, net_write_timeout = %[2]d,
		innodb_lock_wait_timeout = %[3]d`
	for _, statement := range []string{
		fmt.Sprintf(timeouts, s.idleTimeout/time.Second, timing.SessionIdleTimeout/time.Second, s.lockWait/time.Second),
		// The sale's row lock already serializes all writers of a sale, so READ COMMITTED is enough. This level also
		// avoids gap locks. Gap locks could cause a deadlock between two sales whose rows are adjacent in an index.
		"SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
	} {
		if _, err := execer.ExecContext(ctx, statement, nil); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
	}
	return conn, nil
}

// driverLog logs the MySQL driver's messages at debug level. That level is enough, because the driver also returns each
// error to the caller.
type driverLog struct{ log *slog.Logger }

func (l driverLog) Print(v ...any) { l.log.Debug("mysql driver", "detail", fmt.Sprint(v...)) }

// Close closes all connection pools.
func (l *Ledger) Close() error {
	return errors.Join(l.db.Close(), l.reads.Close(), l.receipts.Close(), l.shared.Close(), l.extra.Close())
}
