package ledger

import (
	"context"
	"fmt"
	"slices"

	"doorbuster/sale"
)

// waitingRow is a row of the waiting_orders table.
type waitingRow struct {
	orderRow
	Shape   string `db:"shape"`
	Place   int64  `db:"place"`
	Joined  int64  `db:"joined"`
	Lot     string `db:"lot"`
	Chances int64  `db:"chances"`
	Refused bool   `db:"refused"`
}

// waitlistChanges collects the changes that a batch makes to the waiting_orders table.
type waitlistChanges struct {
	added, changed []waitingRow
	columns        []string  // the columns that must be updated in the changed rows
	removed        arguments // the orders that left the waiting list, each identified by its value in column "n"
}

// The method "add" remembers that one order's row must be inserted, updated or deleted in the table waiting_orders.
// [saleBatch.writeWaiting] writes the remembered changes later.
func (w *waitlistChanges) add(before RecordedOrder, o sale.Order, row orderRow) {
	if o.Status != sale.Waiting {
		w.removed = append(w.removed, row.N)
		return
	}
	waiting := waitingRow{
		orderRow: row,
		Place:    o.Priority().Place,
		Joined:   o.Joined,
		Lot:      o.Lot,
		Chances:  max(1, o.Chances),
		Refused:  o.Refused,
	}
	if o.InGroup() {
		waiting.Shape = string(o.Lines.Shape())
	}
	if before.Status != sale.Waiting {
		w.added = append(w.added, waiting)
		return
	}
	w.changed = append(w.changed, waiting)
	w.columns = appendChangedColumns(w.columns, &before.Order, &o, row.Details)
	if o.Blocked != before.Blocked || !slices.Equal(o.Lines, before.Lines) {
		w.columns = append(w.columns, "shape")
	}
}

func (b *saleBatch) writeWaiting(ctx context.Context, rows waitlistChanges) error {
	if err := insert(ctx, b.tx, waitingTable, rows.added); err != nil {
		return err
	}
	columns := distinct(append(rows.columns, "version", "entry", "place", "refused"))
	spec := updateSpec{table: waitingTable, saleID: b.sale.id, key: "n", columns: columns}
	if err := update(ctx, b.tx, spec, rows.changed); err != nil {
		return err
	}
	return b.deleteRows(ctx, waitingTable, "n", rows.removed)
}

// loadFront reads waiting orders for [sale.Serve.LoadFronts], highest priority first. The argument "shape" is a
// combination of SKUs and quantities, and only orders with that combination are read. If an order's row cannot be
// decoded, loadFront skips that order and reads one more order instead.
func (b *saleBatch) loadFront(
	ctx context.Context, serve sale.Serve, shape sale.Shape, wanted int,
) ([]sale.Order, error) {
	const where = `sale_id = ? AND shape = ? AND (refused = 0 OR place > ? OR place = ? AND joined > ?)
		ORDER BY place, joined LIMIT ?`
	tried := serve.SkipThrough
	for limit := wanted; ; {
		args := arguments{b.sale.id, string(shape), tried.Place, tried.Place, tried.Joined, limit}
		query := orderQuery{tables: []string{waitingTable}, index: "by_turn", where: where, args: args}
		found, err := selectOrders(ctx, b.tx, query)
		if err != nil {
			return nil, err
		}
		read := len(found)
		found = slices.DeleteFunc(found, func(r RecordedOrder) bool { return r.Damage != nil })
		if len(found) >= wanted || read < limit {
			for _, r := range found {
				b.addOrder(r)
			}
			return PlainOrders(found)
		}
		limit += wanted - len(found)
	}
}

// WaitingOrderIDs returns one page of the IDs of the sale's waiting orders. A page contains at most "limit" IDs. The
// argument "after" is the pagination cursor (an order's number within the sale). The second result is the cursor for
// the next page.
func (l *Reader) WaitingOrderIDs(
	ctx context.Context, slug string, after int64, limit int,
) ([]sale.OrderID, int64, error) {
	var rows []struct {
		ID sale.OrderID
		N  int64
	}
	const query = `SELECT id, n FROM waiting_orders /*! FORCE INDEX (PRIMARY) */
		WHERE sale_id = ` + saleID + ` AND n > ? ORDER BY n LIMIT ?`
	if err := l.db.SelectContext(ctx, &rows, query, slug, after, limit); err != nil {
		return nil, after, fmt.Errorf("reading the waiting list of %s: %w", slug, err)
	}
	ids := make([]sale.OrderID, len(rows))
	for i, row := range rows {
		ids[i] = row.ID
		after = row.N
	}
	return ids, after, nil
}
