// Package ledger keeps sales, orders and journals in MySQL. It is the only
// judge of stock and limits.
//
// Its SQL is also valid in SQLite, for the embedded mode. What only MySQL
// needs, the sale's lock included, stands in /*! … */ comments, which MySQL runs
// and SQLite skips.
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
)

// Ledger is a connection to the database.
type Ledger struct {
	// Commands and the gate's upkeep use db. Reads on behalf of callers have
	// their own pool, so that no number of them can starve the commands.
	db, reads *sqlx.DB
	migrate   func(context.Context) error
}

const (
	commandConns = 16
	readConns    = 8

	// MySQL drops a connection that is silent for this many seconds, which is
	// what frees a sale that a frozen or cut-off process has locked.
	silence = "5"
)

// ErrBadDSN says that a DSN cannot be used. It never quotes the DSN, which
// holds a password.
var ErrBadDSN = errors.New("must have the form user:password@tcp(host:3306)/database")

// OpenMySQL returns a ledger on MySQL or MariaDB, without connecting yet.
func OpenMySQL(dsn string, log *slog.Logger) (*Ledger, error) {
	plain, err := mysql.ParseDSN(dsn)
	if err != nil || plain.DBName == "" {
		return nil, ErrBadDSN
	}
	plain.Logger = driverLog{log}
	plain.ParseTime, plain.Loc = true, time.UTC
	plain.InterpolateParams, plain.RejectReadOnly, plain.ClientFoundRows = true, true, true
	plain.Timeout = 2 * time.Second
	if err := plain.Apply(mysql.Charset("utf8mb4", "")); err != nil {
		return nil, fmt.Errorf("choosing the character set: %w", err)
	}

	tuned := plain.Clone()
	tuned.ReadTimeout, tuned.WriteTimeout = 10*time.Second, 10*time.Second
	connector, err := mysql.NewConnector(tuned)
	if err != nil {
		return nil, ErrBadDSN
	}
	return &Ledger{
		db:      pool(sessions{connector}, commandConns),
		reads:   pool(sessions{connector}, readConns),
		migrate: func(ctx context.Context) error { return migrateMySQL(ctx, plain) },
	}, nil
}

// OpenSQLite returns a ledger on an open SQLite database, and owns it. Its
// transactions must be immediate, since that is what locks a sale there.
func OpenSQLite(db *sql.DB) *Ledger {
	shared := sqlx.NewDb(db, "sqlite")
	return &Ledger{db: shared, reads: shared, migrate: func(ctx context.Context) error { return migrateSQLite(ctx, db) }}
}

func pool(c driver.Connector, size int) *sqlx.DB {
	db := sqlx.NewDb(sql.OpenDB(c), "mysql")
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	db.SetConnMaxIdleTime(2 * time.Second) // before MySQL drops it for its silence
	return db
}

// sessions prepares each new connection.
type sessions struct{ driver.Connector }

func (s sessions) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := s.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	execer, ok := conn.(driver.ExecerContext)
	if !ok {
		return nil, errors.Join(errors.New("the MySQL driver cannot run statements"), conn.Close())
	}
	for _, statement := range []string{
		"SET autocommit = 1, wait_timeout = " + silence + ", net_read_timeout = " + silence +
			", net_write_timeout = " + silence + ", innodb_lock_wait_timeout = 8",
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
func (l *Ledger) Close() error { return errors.Join(l.db.Close(), l.reads.Close()) }
