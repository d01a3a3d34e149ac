package ledger

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// Recorded is an order as the ledger has it.
type Recorded struct {
	sale.Order
	location
	// Damage is set if the row's details cannot be read. The order then has only what the columns have.
	Damage error
}

// location is where an order stands in its sale's rows and journal.
type location struct {
	N     int64 // its number within the sale, in the order of recording
	Entry int64 // the journal entry of its latest change
}

// orderRow is a row of orders, failures or rehearsal_orders.
type orderRow struct {
	SaleID    int64        `db:"sale_id"`
	N         int64        `db:"n"`
	ID        string       `db:"id"`
	Buyer     string       `db:"buyer"`
	SKU       string       `db:"sku"`
	Quantity  int64        `db:"quantity"`
	Price     int64        `db:"price_minor"`
	Currency  string       `db:"currency"`
	CreatedAt time.Time    `db:"created_at"`
	Reason    string       `db:"reason"`
	Status    string       `db:"status"`
	Version   int64        `db:"version"`
	Entry     int64        `db:"entry"`
	PayBy     sql.NullTime `db:"pay_by"`
	Details   []byte       `db:"details"`
	Basket    []byte       `db:"basket"`
	Metadata  []byte       `db:"metadata"`
}

func (r *orderRow) size() int { return len(r.Details) + len(r.Basket) + len(r.Metadata) }

func (s storedSale) orderRow(o sale.Order, at location) (orderRow, error) {
	only := o.Lines.Only()
	row := orderRow{
		SaleID:    s.id,
		N:         at.N,
		ID:        string(o.ID),
		Buyer:     o.Buyer,
		SKU:       only.SKU,
		Quantity:  only.Quantity,
		Price:     only.Price,
		Currency:  o.Currency,
		CreatedAt: o.CreatedAt,
		Reason:    string(o.Reason),
		Status:    string(o.Status),
		Version:   o.Version,
		Entry:     at.Entry,
		PayBy:     sql.NullTime{Time: o.PayBy, Valid: !o.PayBy.IsZero()},
		Details:   codec.OrderDetails(o),
	}
	if o.Metadata != "" {
		row.Metadata = []byte(o.Metadata)
	}
	var err error
	row.Basket, err = codec.Basket(o.Lines)
	return row, err
}

func (r *orderRow) recorded() Recorded {
	o := sale.Order{
		ID:        sale.OrderID(r.ID),
		Buyer:     r.Buyer,
		Currency:  r.Currency,
		CreatedAt: r.CreatedAt.UTC(),
		Reason:    sale.Code(r.Reason),
		Status:    sale.Status(r.Status),
		Version:   r.Version,
		PayBy:     r.PayBy.Time.UTC(),
	}
	only := sale.Line{SKU: r.SKU, Quantity: r.Quantity, Price: r.Price}
	lines, damage := codec.ReadBasket(r.Basket, only)
	o.Lines = lines
	if damage != nil {
		o.Lines = sale.Lines{only}
	}
	recorded := Recorded{Order: o, location: location{N: r.N, Entry: r.Entry}}
	recorded.Metadata = sale.Metadata(r.Metadata)
	if err := cmp.Or(damage, codec.ReadOrderDetails(r.Details, &recorded.Order)); err != nil {
		recorded.Order = o
		recorded.Damage = codec.Unreadable("the row of order "+r.ID, err)
	}
	return recorded
}

// table returns where the sale keeps orders in that status. The shop may read orders, so failures and
// rehearsals stay out of it.
func (s storedSale) table(status sale.Status) string {
	switch {
	case s.Rehearsal:
		return "rehearsal_orders"
	case status == sale.Failed:
		return "failures"
	}
	return "orders"
}

// tables returns the tables in which the sale has rows.
func (s storedSale) tables() []string {
	if s.Totals.Failed == 0 || s.Rehearsal {
		return []string{s.table(sale.Confirmed)}
	}
	return []string{s.table(sale.Confirmed), s.table(sale.Failed)}
}

// orderQuery selects orders from each of the tables, through an index.
type orderQuery struct {
	tables []string
	index  string
	where  string
	args   arguments
}

func selectOrders(ctx context.Context, q sqlx.QueryerContext, query orderQuery) ([]Recorded, error) {
	var all []Recorded
	for _, table := range query.tables {
		var rows []orderRow
		statement := `SELECT ` + columnList[orderRow]() + ` FROM ` + table +
			` /*! FORCE INDEX (` + query.index + `) */ WHERE ` + query.where
		if err := sqlx.SelectContext(ctx, q, &rows, statement, query.args...); err != nil {
			return nil, fmt.Errorf("reading %s: %w", table, err)
		}
		for i := range rows {
			all = append(all, rows[i].recorded())
		}
	}
	return all, nil
}

// referenceRow is a row of payment_references, by which a payment is searched for.
type referenceRow struct {
	SaleID    int64  `db:"sale_id"`
	N         int64  `db:"n"`
	Reference string `db:"reference"`
}

func (w *work) writeOrders(ctx context.Context, touched []touch) error {
	added := map[string][]orderRow{} // by table
	changed := map[string][]orderRow{}
	var references []referenceRow
	// A column whose value differs from row to row is costly to set, so those that stay are left out.
	columns := []string{"status", "version", "entry"}
	for _, t := range touched {
		o := w.book.Orders[t.id]
		row, err := w.sale.orderRow(o, t.location)
		if err != nil {
			return err
		}
		table := w.sale.table(o.Status)
		before, existed := w.orders[t.id]
		for _, p := range o.Payments[len(before.Payments):] {
			references = append(references, referenceRow{SaleID: w.sale.id, N: t.N, Reference: p.Reference})
		}
		if !existed {
			added[table] = append(added[table], row)
			continue
		}
		changed[table] = append(changed[table], row)
		columns = appendChanged(columns, &before.Order, &o, row.Details)
	}

	for table, rows := range added {
		if err := insert(ctx, w.tx, table, rows); err != nil {
			return err
		}
	}
	columns = distinct(columns)
	for table, rows := range changed {
		err := update(ctx, w.tx, updating{table: table, saleID: w.sale.id, key: "n", columns: columns}, rows)
		if err != nil {
			return err
		}
	}
	return insert(ctx, w.tx, "payment_references", references)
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
