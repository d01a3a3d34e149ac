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
func (b *saleBatch) writeOrders(ctx context.Context, changedOrders []changedOrder, shared *sharedRows) error {
	changed := map[string][]orderRow{} // by table
	var waiting waitlistChanges
	// A column whose value differs from row to row is costly to set, so those that stay are left out.
	columns := []string{"status", "version", "entry"}
	for _, order := range changedOrders {
		o := b.set.Orders[order.id]
		row, err := b.sale.orderRow(o, order.location)
		if err != nil {
			return err
		}
		table := b.sale.table(o.Status)
		before, existed := b.orders[order.id]
		for _, p := range o.Payments[len(before.Payments):] {
			reference := referenceRow{SaleID: b.sale.id, N: order.N, Reference: p.Reference}
			shared.references = append(shared.references, reference)
		}
		waited := before.Status == sale.Waiting
		if o.Status == sale.Waiting || waited {
			waiting.add(before, o, row)
		}
		if o.Status == sale.Waiting {
			continue
		}
		if !existed || waited {
			shared.orders[table] = append(shared.orders[table], row)
			continue
		}
		changed[table] = append(changed[table], row)
		columns = appendChangedColumns(columns, &before.Order, &o, row.Details)
	}

	columns = distinct(columns)
	for table, rows := range changed {
		err := update(ctx, b.tx, updateSpec{table: table, saleID: b.sale.id, key: "n", columns: columns}, rows)
		if err != nil {
			return err
		}
	}
	return b.writeWaiting(ctx, waiting)
}

// appendChangedColumns adds the columns that differ between two states of an order, of those that seldom do.
func appendChangedColumns(columns []string, before, after *sale.Order, details []byte) []string {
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
