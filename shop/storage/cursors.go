package storage

import "context"

// These are the names of the cursors.
const (
	EventsCursor   = "events"
	SessionsCursor = "sessions"
	RefundsCursor  = "refunds"
)

// Cursor says how far the shop has read a list, such as the door's feed of events.
type Cursor struct {
	Name, Value string
	Started     Millis `db:"started_ms"` // when a process last called StartReading
}

// Cursor returns the cursor with the given name.
func (t Tables) Cursor(ctx context.Context, name string) (Cursor, error) {
	return first[Cursor](ctx, t, "reading a cursor", `SELECT * FROM shop_cursors WHERE name = ?`, arguments{name})
}

// MoveCursor gives a cursor a new value. It returns false if another process has moved the cursor since it was read.
func (t Tables) MoveCursor(ctx context.Context, c Cursor, to string) (bool, error) {
	const update = `UPDATE shop_cursors SET value = ? WHERE name = ? AND value = ?`
	return t.exec(ctx, "moving a cursor", update, arguments{to, c.Name, c.Value})
}

// StartReading notes that this process reads the cursor's list now. It returns false if another process was faster.
func (t Tables) StartReading(ctx context.Context, c Cursor) (bool, error) {
	const update = `UPDATE shop_cursors SET started_ms = ? WHERE name = ? AND started_ms = ?`
	return t.exec(ctx, "claiming a cursor", update, arguments{FromNow(0), c.Name, c.Started})
}
