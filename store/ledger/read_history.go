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

// History returns up to 200 of an order's most recent changes, oldest first.
func (l *Reader) History(ctx context.Context, o RecordedOrder) (history []HistoryStep, err error) {
	const limit = 200
	err = l.walkHistory(ctx, o.ID, o.Entry, func(step HistoryStep) bool {
		history = append(history, step)
		return len(history) < limit
	})
	slices.Reverse(history)
	return history, err
}

// walkHistory calls visit for each change of an order, newest first, until visit returns false. It starts at journal
// entry number seq. Each change links to the entry with the order's previous change, so no other entries are read.
func (l *Reader) walkHistory(
	ctx context.Context, id sale.OrderID, seq int64, visit func(HistoryStep) (more bool),
) error {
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

// keptMetadata returns an order's metadata at the time of change c. The journal stores an order's metadata only when
// the metadata is new or different. So keptMetadata looks for the metadata in the order's earlier changes.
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

// addKeptMetadata fills in the order's metadata for events that lack it. (A journal entry stores metadata only if the
// metadata is new or different.) Each event gets the metadata as it was at the time of the event.
//
// Metadata rarely changes, so the value in the order's current row is usually correct. If the metadata has changed
// since the event, the old value is read from the earlier journal entry that stored it.
func (l *Reader) addKeptMetadata(
	ctx context.Context, tables []string, events []sale.Event,
) (failed *sale.Event, err error) {
	var ids []sale.OrderID
	for i := range events {
		if events[i].KeepsMetadata {
			ids = append(ids, events[i].Order.ID)
		}
	}
	rows, err := ordersByID(ctx, l.reads, tables, distinct(ids))
	if err != nil {
		return nil, err
	}
	type edition struct {
		id    sale.OrderID
		since int64
	}
	known := map[edition]sale.Metadata{}
	for _, row := range rows {
		known[edition{id: row.ID, since: row.MetadataSince}] = row.Metadata // empty if the row is damaged
	}
	for i := range events {
		e := &events[i]
		if !e.KeepsMetadata {
			continue
		}
		wanted := edition{id: e.Order.ID, since: e.Order.MetadataSince}
		if known[wanted] == "" {
			if known[wanted], err = l.keptMetadata(ctx, e.Change); err != nil {
				return e, err
			}
		}
		e.Order.Metadata = known[wanted]
	}
	return nil, nil
}
