package sale

import (
	"encoding/base64"
	"fmt"
	"strings"
	"time"
)

// Cursor points between two changes in a sale's journal. The zero Cursor points to the start of the journal.
type Cursor struct {
	Position
	Remaining int // the number of changes after the cursor, within the journal entry that Position identifies
}

// Event tells the shop about one change to an order.
type Event struct {
	Change
	At    time.Time
	After Cursor // the cursor just after this event
}

// ID returns the event's unique ID. It stays unique even after the database is restored from a backup.
func (e Event) ID() string {
	return fmt.Sprintf("%s.%d.%d.%s", e.Order.ID.Sale(), e.After.Seq, e.After.Remaining, e.After.Token)
}

// ErrBadCursor is returned for text that is not a valid cursor for the sale.
var ErrBadCursor = &Error{
	Code:   InvalidRequest,
	Detail: `after must be the "next" cursor from an earlier response with this sale's events`,
}

// Text encodes the cursor as the opaque string that the API returns.
func (c Cursor) Text(slug string) string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%s.%d.%d.%s", slug, c.Seq, c.Remaining, c.Token))
}

// ParseCursor decodes a string that [Cursor.Text] returned for the same sale.
func ParseCursor(slug, text string) (Cursor, error) {
	if text == "" || text == (Cursor{}).Text(slug) {
		return Cursor{}, nil
	}
	plain, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil {
		return Cursor{}, ErrBadCursor
	}
	var c Cursor
	position := strings.TrimPrefix(string(plain), slug)
	if _, err := fmt.Sscanf(position, ".%d.%d.%s", &c.Seq, &c.Remaining, &c.Token); err != nil {
		return Cursor{}, ErrBadCursor
	}
	const largestSeq = 1 << 60 // leaves room to add to Seq without an overflow
	possible := c.Seq > 0 && c.Seq < largestSeq && c.Remaining >= 0 && len(c.Token) == TokenLength
	if !possible || c.Text(slug) != text {
		return Cursor{}, ErrBadCursor
	}
	return c, nil
}
