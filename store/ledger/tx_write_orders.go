package ledger

import (
	"bytes"
	"context"
	"slices"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// referenceRow is a row of payment_references, by which a payment is searched for.
type referenceRow struct {
	SaleID    int64  `db:"sale_id"`
	N         int64  `db:"n"`
	Reference string `db:"reference"`
}

// writeOrders writes the orders that have changed, and adds the rows of new orders and payments to the shared rows.
func (w *work) writeOrders(ctx context.Context, touched []touch, shared *sharedRows) error {
	changed := map[string][]orderRow{} // by table
	var waiting waitingRows
	// A column whose value differs from row to row is costly to set, so those that stay are left out.
	columns := []string{"status", "version", "entry"}
	for _, t := range touched {
		o := w.set.Orders[t.id]
		row, err := w.sale.orderRow(o, t.location)
		if err != nil {
			return err
		}
		table := w.sale.table(o.Status)
		before, existed := w.orders[t.id]
		for _, p := range o.Payments[len(before.Payments):] {
			reference := referenceRow{SaleID: w.sale.id, N: t.N, Reference: p.Reference}
			shared.references = append(shared.references, reference)
		}
		waited := before.Status == sale.Waiting
		if o.Status == sale.Waiting || waited {
			waiting.note(before, o, row)
		}
		if o.Status == sale.Waiting {
			continue
		}
		if !existed || waited {
			shared.orders[table] = append(shared.orders[table], row)
			continue
		}
		changed[table] = append(changed[table], row)
		columns = appendChanged(columns, &before.Order, &o, row.Details)
	}

	columns = distinct(columns)
	for table, rows := range changed {
		err := update(ctx, w.tx, updating{table: table, saleID: w.sale.id, key: "n", columns: columns}, rows)
		if err != nil {
			return err
		}
	}
	return w.writeWaiting(ctx, waiting)
}

// appendChanged adds the columns that differ between two states of an order, of those that seldom do.
func appendChanged(columns []string, before, after *sale.Order, details []byte) []string {
	if !after.PayBy.Equal(before.PayBy) {
		columns = append(columns, "pay_by")
	}
	if !bytes.Equal(details, codec.OrderDetails(*before)) {
		columns = append(columns, "details")
	}
	if !slices.Equal(after.Lines, before.Lines) {
		columns = append(columns, "sku", "quantity", "price_minor", "basket")
	}
	if after.Metadata != before.Metadata {
		columns = append(columns, "metadata")
	}
	return columns
}
