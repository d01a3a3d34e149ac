package ledger

import (
	"context"
	"slices"
	"time"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// HistoryStep is one change in an order's history.
type HistoryStep struct {
	sale.Change
	At time.Time
}

// History returns an order's latest changes, oldest first.
func (l *Reader) History(ctx context.Context, o RecordedOrder) (history []HistoryStep, err error) {
	const limit = 200
	err = l.walkHistory(ctx, o.ID, o.Entry, func(step HistoryStep) bool {
		history = append(history, step)
		return len(history) < limit
	})
	slices.Reverse(history)
	return history, err
}

// walkHistory visits an order's changes from its last in that entry, for as long as visit asks for more. Each
// change names the entry of the one before, so it reads only the entries that concern the order.
func (l *Reader) walkHistory(ctx context.Context, id sale.OrderID, seq int64, visit func(HistoryStep) (more bool)) error {
	for seq > 0 {
		entries, err := entriesAfter(ctx, l.reads, id.Sale(), seq-1, 1)
		if err != nil || len(entries) == 0 {
			return err
		}
		seq = 0
		for _, c := range slices.Backward(entries[0].Changes) {
			if c.Order.ID != id {
				continue
			}
			if !visit(HistoryStep{Change: c, At: entries[0].At}) {
				return nil
			}
			seq = c.Previous
		}
	}
	return nil
}

// keptMetadata finds in the journal the metadata that a change has kept.
func (l *Reader) keptMetadata(ctx context.Context, c sale.Change) (metadata sale.Metadata, err error) {
	err = l.walkHistory(ctx, c.Order.ID, c.Previous, func(step HistoryStep) bool {
		if step.Order.Version < c.Order.Version {
			metadata = step.Order.Metadata
		}
		return metadata == ""
	})
	if err == nil && metadata == "" {
		return "", codec.Unreadable("the metadata of order "+string(c.Order.ID), codec.ErrMalformed)
	}
	return metadata, err
}

// addKeptMetadata gives each event the metadata that its order had then. That is nearly always what its row has
// now, which one query finds for them all.
func (l *Reader) addKeptMetadata(ctx context.Context, s storedSale, events []sale.Event) error {
	var ids []sale.OrderID
	for i := range events {
		if events[i].KeepsMetadata {
			ids = append(ids, events[i].Order.ID)
		}
	}
	rows, err := ordersByID(ctx, l.reads, s.tables(), distinct(ids))
	if err != nil {
		return err
	}
	type edition struct {
		id    sale.OrderID
		since int64
	}
	known := map[edition]sale.Metadata{}
	for _, row := range rows {
		known[edition{id: row.ID, since: row.MetadataSince}] = row.Metadata // a damaged row has none
	}
	for i := range events {
		e := &events[i]
		if !e.KeepsMetadata {
			continue
		}
		wanted := edition{id: e.Order.ID, since: e.Order.MetadataSince}
		if known[wanted] == "" {
			if known[wanted], err = l.keptMetadata(ctx, e.Change); err != nil {
				return err
			}
		}
		e.Order.Metadata = known[wanted]
	}
	return nil
}
