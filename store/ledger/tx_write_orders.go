package ledger

import (
	"bytes"
	"context"
	"slices"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// referenceRow is a row of the payment_references table, which is used to find an order by a payment's reference.
type referenceRow struct {
	SaleID    int64  `db:"sale_id"`
	N         int64  `db:"n"`
	Reference string `db:"reference"`
}

// writeOrders updates the rows of existing orders, and writes all changes to the waiting list.
//
// It does not insert the rows for new payment references, or the new rows for orders that are not on the waiting list.
// It appends these rows to the argument "shared", and the caller must insert them.
func (b *saleBatch) writeOrders(ctx context.Context, changedOrders []changedOrder, shared *sharedRows) error {
	changed := map[string][]orderRow{} // keyed by table name
	var waiting waitlistChanges
	// An UPDATE is expensive when a column gets a different value in each row. So we update as few columns as possible.
	// The columns below nearly always change. Any other column is added only if its value has changed.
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

// appendChangedColumns appends the names of the columns that differ between two states of an order. It compares only
// the columns that rarely change. The argument "details" is the new value of the column "details", already encoded.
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
