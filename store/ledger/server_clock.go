package ledger

import (
	"context"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"
)

// Deadlines and leases go by one clock, the database's. A process's own decides nothing.

// Now returns the database's time.
func (l *Reader) Now(ctx context.Context) (time.Time, error) { return l.now(ctx, l.db) }

func (l *Reader) now(ctx context.Context, q sqlx.QueryerContext) (time.Time, error) {
	var ms int64
	if err := sqlx.GetContext(ctx, q, &ms, `SELECT `+l.nowMillis); err != nil {
		return time.Time{}, fmt.Errorf("reading the database's clock: %w", err)
	}
	return fromMillis(ms), nil
}

// toMillis returns a time as a column of milliseconds has it, in which 0 is none.
func toMillis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func fromMillis(ms int64) time.Time {
	if ms == 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms).UTC()
}
