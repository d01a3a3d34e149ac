// Package storage reads and writes the shop's tables. Its SQL is valid in MySQL, and in SQLite for the demo.
package storage

import (
	"context"
	"embed"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"
)

// Migrations contains the migrations of the shop's tables.
//
//go:embed migrations
var Migrations embed.FS

// VersionTable is the table that lists the applied [Migrations].
const VersionTable = "shop_migrations"

// Tables runs statements on the shop's tables, either directly or inside one transaction.
type Tables struct {
	db          *sqlx.DB
	q           sqlx.ExtContext
	onDuplicate string // starts the clause that turns an INSERT into an update if the row exists
}

// New returns the tables in a database.
func New(db *sqlx.DB) Tables {
	if db.DriverName() == "mysql" {
		return Tables{db: db, q: db, onDuplicate: ` ON DUPLICATE KEY UPDATE `}
	}
	return Tables{db: db, q: db, onDuplicate: ` ON CONFLICT DO UPDATE SET `}
}

// InTransaction commits the statements of the function "do" together, unless that function returns an error.
func (t Tables) InTransaction(ctx context.Context, do func(Tables) error) error {
	tx, err := t.db.BeginTxx(ctx, nil)
	if err != nil {
		return fmt.Errorf("starting a transaction: %w", err)
	}
	defer tx.Rollback()
	t.q = tx
	if err := do(t); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("committing a transaction: %w", err)
	}
	return nil
}

// The arguments type contains the values for the placeholders of a statement. A slice fills a whole list after IN.
type arguments = []any

// exec runs a statement, and reports whether the statement has matched any row.
func (t Tables) exec(ctx context.Context, doing, statement string, args arguments) (matched bool, err error) {
	statement, args, err = sqlx.In(statement, args...)
	if err != nil {
		return false, err
	}
	result, err := t.q.ExecContext(ctx, statement, args...)
	if err != nil {
		return false, fmt.Errorf("%s: %w", doing, err)
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// The method "run" is like exec, for a statement whose number of rows does not matter.
func (t Tables) run(ctx context.Context, doing, statement string, args arguments) error {
	_, err := t.exec(ctx, doing, statement, args)
	return err
}

func list[Row any](ctx context.Context, t Tables, doing, query string, args arguments) (rows []Row, err error) {
	query, args, err = sqlx.In(query, args...)
	if err != nil {
		return nil, err
	}
	if err := sqlx.SelectContext(ctx, t.q, &rows, query, args...); err != nil {
		return nil, fmt.Errorf("%s: %w", doing, err)
	}
	return rows, nil
}

// The function "first" returns the first row of a query, or the zero value if there is no row.
func first[Row any](ctx context.Context, t Tables, doing, query string, args arguments) (row Row, err error) {
	rows, err := list[Row](ctx, t, doing, query, args)
	if len(rows) > 0 {
		row = rows[0]
	}
	return row, err
}

// Millis is a time in Unix milliseconds.
type Millis int64

// At converts a time to Millis.
func At(t time.Time) Millis { return Millis(t.UnixMilli()) }

// FromNow returns the time after the given duration. The duration may be negative.
func FromNow(d time.Duration) Millis { return At(time.Now().Add(d)) }

// Time converts m to a time.
func (m Millis) Time() time.Time { return time.UnixMilli(int64(m)) }

// Age returns the time that has passed since m.
func (m Millis) Age() time.Duration { return time.Since(m.Time()) }
