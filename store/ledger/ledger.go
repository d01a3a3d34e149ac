// Package ledger keeps sales, orders, journals and receipts in MySQL. It is the only judge of stock and limits.
//
// Its SQL is also valid in SQLite, for the embedded mode. Hints that only MySQL needs stand in /*! … */ comments,
// which MySQL runs and SQLite skips.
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

	"doorbuster/internal/timing"
)

// Reader is the part of the ledger that changes no rows. Any package may use it.
//
// Each kind of work has its own connection pool. So callers' reads cannot use up the connections that commands need,
// and commands that wait for locks cannot delay a receipt.
type Reader struct {
	db    *sqlx.DB // the pool for commands and background jobs
	reads *sqlx.DB // the pool for callers' reads

	nowMillis string // the SQL for the database's time
	// The SQL that locks rows. SQLite needs none, since its transactions lock the whole database.
	forUpdate, skipLocked string
	log                   *slog.Logger

	// OnLaterVersion is called whenever a later release turns out to have migrated the database.
	OnLaterVersion func()
	// GateNow returns the time by the gate's clock.
	GateNow func() time.Time
}

// Ledger reads and writes the database. Only the store's services have a Ledger.
type Ledger struct {
	Reader

	receipts *sqlx.DB // the pool for writing receipts
	shared   *sqlx.DB // the pool for transactions of several sales, which has a short lock timeout
	migrate  func(context.Context) error
}

const (
	commandConns = 13
	sharedConns  = 1
	readConns    = 8
	receiptConns = 2

	// MaxConnections is the most that one process opens.
	MaxConnections = commandConns + sharedConns + readConns + receiptConns
)

// ErrBadDSN says that a DSN cannot be used. It never quotes the DSN, which holds a password.
var ErrBadDSN = errors.New("must have the form user:password@tcp(host:3306)/database")

// OpenMySQL returns a ledger on MySQL or MariaDB, without connecting yet.
func OpenMySQL(dsn string, log *slog.Logger) (*Ledger, error) {
	config, err := mysql.ParseDSN(dsn)
	if err != nil || config.DBName == "" {
		return nil, ErrBadDSN
	}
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
	return &Ledger{
		Reader: Reader{
			db:             newPool(sessionConnector{connector, timing.SessionIdleTimeout, timing.LockWait}, commandConns),
			reads:          newPool(sessionConnector{connector, timing.ReadSessionIdleTimeout, timing.LockWait}, readConns),
			forUpdate:      ` FOR UPDATE`,
			skipLocked:     ` FOR UPDATE SKIP LOCKED`,
			nowMillis:      `TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)) DIV 1000`,
			log:            log,
			OnLaterVersion: func() {},
			GateNow:        time.Now,
		},
		receipts: newPool(sessionConnector{connector, timing.SessionIdleTimeout, timing.LockWait}, receiptConns),
		shared:   newPool(sessionConnector{connector, timing.SessionIdleTimeout, timing.SharedLockWait}, sharedConns),
		migrate:  func(ctx context.Context) error { return migrateMySQL(ctx, config) },
	}, nil
}

// OpenSQLite returns a ledger on an open SQLite database, and owns it. Its transactions must be immediate,
// since that is what locks a sale there.
func OpenSQLite(db *sql.DB, log *slog.Logger) *Ledger {
	shared := sqlx.NewDb(db, "sqlite")
	return &Ledger{
		Reader: Reader{
			db:             shared,
			reads:          shared,
			nowMillis:      `CAST(unixepoch('subsec') * 1000 AS INTEGER)`,
			log:            log,
			OnLaterVersion: func() {},
			GateNow:        time.Now,
		},
		receipts: shared,
		shared:   shared,
		migrate:  func(ctx context.Context) error { return migrateSQLite(ctx, db) },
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

// sessionConnector prepares each new connection.
type sessionConnector struct {
	driver.Connector
	idleTimeout time.Duration // between statements, after which MySQL drops the connection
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
		// The sale's lock already orders its writers. This level takes no gap
		// locks, through which neighbouring sales could deadlock.
		"SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
	} {
		if _, err := execer.ExecContext(ctx, statement, nil); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
	}
	return conn, nil
}

// driverLog demotes the driver's own lines: their errors reach us anyway.
type driverLog struct{ log *slog.Logger }

func (l driverLog) Print(v ...any) { l.log.Debug("mysql driver", "detail", fmt.Sprint(v...)) }

// Close closes the connections.
func (l *Ledger) Close() error {
	return errors.Join(l.db.Close(), l.reads.Close(), l.receipts.Close(), l.shared.Close())
}
