package sale

import (
	"encoding/base64"
	"fmt"
	"strconv"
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
func ParseCursor(slug, text string) (c Cursor, err error) {
	if text == "" {
		return c, nil
	}
	plain, _ := base64.RawURLEncoding.DecodeString(text)
	if parts := strings.Split(string(plain), "."); len(parts) == 4 {
		c.Seq, _ = strconv.ParseInt(parts[1], 10, 62)
		c.Remaining, _ = strconv.Atoi(parts[2])
		c.Token = parts[3]
	}
	// Whatever went wrong above shows in that the text does not come out again.
	whole := c == Cursor{} || c.Seq > 0 && c.Remaining >= 0 && len(c.Token) == TokenLength
	if !whole || c.Text(slug) != text {
		return Cursor{}, ErrBadCursor
	}
	return c, nil
}
