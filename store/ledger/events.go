package ledger

import (
	"context"

	"doorbuster/sale"
)

// Events returns up to limit events after the cursor, and the cursor to go on
// from. No events means that there are no more for now.
func (l *Ledger) Events(ctx context.Context, slug string, after sale.Cursor, limit int) ([]sale.Event, sale.Cursor, error) {
	if _, err := findSale(ctx, l.reads, slug); err != nil {
		return nil, after, err
	}
	if known, err := knows(ctx, l.reads, slug, after.Position); err != nil {
		return nil, after, err
	} else if !known {
		return nil, after, sale.Errorf(sale.CursorGone, "the database was restored to before this cursor; read the events again from the start")
	}
	const maxPayments = 5000 // each event repeats all those of its order
	var events []sale.Event
	var payments int
	// An entry may hold one change or hundreds, so the reads start small and grow.
	for size := 2; ; size = min(2*size, entriesAtOnce) {
		done := after.Seq
		if after.Remaining > 0 {
			done--
		}
		entries, err := entriesAfter(ctx, l.reads, slug, done, size)
		if err != nil {
			return nil, after, err
		}
		for _, e := range entries {
			if e.Seq > after.Seq {
				after = sale.Cursor{Position: e.Position, Remaining: len(e.Changes)}
			}
			if after.Remaining > len(e.Changes) {
				return nil, after, sale.ErrBadCursor
			}
			for _, c := range e.Changes[len(e.Changes)-after.Remaining:] {
				if after.Remaining--; c.Kind.OfOrder() {
					payments += len(c.Order.Payments)
					events = append(events, sale.Event{Change: c, At: e.At, After: after})
				}
				if len(events) == limit || payments > maxPayments {
					return events, after, nil
				}
			}
		}
		if len(entries) < size {
			return events, after, nil
		}
	}
}
