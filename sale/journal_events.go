package sale

import (
	"encoding/base64"
	"fmt"
	"iter"
	"strings"
	"time"
)

// Cursor points between two changes in a sale's journal. The zero Cursor points to the start of the journal.
type Cursor struct {
	Position
	Remaining int // the number of changes after the cursor, within the journal entry that Position identifies
}

// Event tells the shop about a change to an order or to a sale.
type Event struct {
	Change
	Type  Kind
	Slug  string
	At    time.Time
	After Cursor // the cursor just after this event
}

// ID returns the event's unique ID. It stays unique even after the database is restored from a backup.
func (e *Event) ID() string {
	return fmt.Sprintf("%s.%d.%d.%s", e.Slug, e.After.Seq, e.After.Remaining, e.After.Token)
}

// Size estimates the size of the event in bytes.
func (e *Event) Size() int {
	if e.Type.HasOrder() {
		return e.Order.Size()
	}
	return MaxDescription // the sale's settings may not have been read yet
}

// Events yields the index and the event type of each change that is sent as an event. All changes that operators have
// made to the sale in one journal entry share one event.
func (e *Entry) Events() iter.Seq2[int, Kind] {
	return func(yield func(int, Kind) bool) {
		changeIsReported := e.Seq == 1 // the first entry creates the sale together with its items
		for i := range e.Changes {
			c := &e.Changes[i]
			kind := c.Kind
			switch kind {
			case SaleChanged, ItemAdded, ItemChanged, ItemRemoved, PoolAdded, PoolRemoved, StockChanged:
				if changeIsReported || !c.By.IsOperator() {
					continue
				}
				kind, changeIsReported = SaleChanged, true
			default:
			}
			if TypeSet(kind) != 0 && !yield(i, kind) {
				return
			}
		}
	}
}

// EventTypes returns the types of the entry's events.
func (e *Entry) EventTypes() (types EventTypes) {
	for _, kind := range e.Events() {
		types |= TypeSet(kind)
	}
	return types
}

// DescribeSale sets [Change.Sale] in each change that is sent as an event about the sale.
func (e *Entry) DescribeSale(s *Sale) {
	for i, kind := range e.Events() {
		if !kind.HasOrder() {
			e.Changes[i].Sale = &Sale{Settings: s.Settings, Closed: s.Closed, Totals: s.Totals}
		}
	}
}

// SkipEvent writes to a sale's log that an operator has told the webhook to skip an event.
type SkipEvent struct {
	By      Actor
	EventID string
}

func (SkipEvent) needs(*Needs) {}

func (c SkipEvent) decide(w *WorkingSet) Result {
	w.Changes = append(w.Changes, Change{Kind: EventSkipped, By: c.By, Reference: c.EventID})
	return Result{}
}

// ErrBadCursor is returned for text that is not a valid cursor for the sale.
var ErrBadCursor = &Error{
	Code:   InvalidRequest,
	Detail: `after must be the "next" cursor from an earlier response of the same feed`,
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
