package sale

import (
	"encoding/base64"
	"fmt"
	"strings"
	"time"
)

// Cursor is a place in a sale's journal. The zero Cursor is its start.
type Cursor struct {
	Position
	Remaining int // changes of that entry which lie after the place
}

// Event is a change that the shop is told of.
type Event struct {
	Change
	At    time.Time
	After Cursor // the place just after it
}

// ID returns a name that no other event has, even after a restore.
func (e Event) ID() string {
	return fmt.Sprintf("%s.%d.%d.%s", e.Order.ID.Sale(), e.After.Seq, e.After.Remaining, e.After.Token)
}

// ErrBadCursor refuses text that is no cursor of the sale.
var ErrBadCursor = &Error{Code: InvalidRequest, Detail: "after must be a cursor that this sale's events gave as next"}

// Text returns the cursor as callers see it.
func (c Cursor) Text(slug string) string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%s.%d.%d.%s", slug, c.Seq, c.Remaining, c.Token))
}

// ParseCursor reads what [Cursor.Text] wrote for the same sale.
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
	const largestSeq = 1 << 60 // so that sums with it cannot overflow
	possible := c.Seq > 0 && c.Seq < largestSeq && c.Remaining >= 0 && len(c.Token) == TokenLength
	if !possible || c.Text(slug) != text {
		return Cursor{}, ErrBadCursor
	}
	return c, nil
}
