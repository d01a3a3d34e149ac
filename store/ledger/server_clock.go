package ledger

import (
	"context"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"
)

// All processes must agree on when a payment is overdue, and on when a worker's right to send webhooks ends. So both
// times use the database's clock. No decision depends on the local clock of a process.

// Now returns the database's time.
func (l *Reader) Now(ctx context.Context) (time.Time, error) { return l.now(ctx, l.db) }

func (l *Reader) now(ctx context.Context, q sqlx.QueryerContext) (time.Time, error) {
	var ms int64
	if err := sqlx.GetContext(ctx, q, &ms, `SELECT `+l.nowMillis); err != nil {
		return time.Time{}, fmt.Errorf("reading the database's clock: %w", err)
	}
	return fromMillis(ms), nil
}

// toMillis converts a time to Unix milliseconds for a database column. The zero time becomes 0.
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
