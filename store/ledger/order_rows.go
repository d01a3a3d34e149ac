package ledger

import (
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

// RecordedOrder is an order as it is stored in the ledger.
type RecordedOrder struct {
	sale.Order
	location
	// Damage is the error from decoding the row's column "details" or "basket", or nil. If Damage is set, the order
	// contains only the values that are stored in simple columns, such as its status and buyer.
	Damage error
}

// A location says where to find an order in the sale's tables and in the sale's journal.
type location struct {
	N     int64 // the order's sequence number within the sale, assigned when the order is recorded
	Entry int64 // the number of the journal entry that contains the order's latest change
}

// orderRow is a row of the table "orders", "failures" or "rehearsal_orders". The table "waiting_orders" has these
// columns too, followed by the extra columns of [waitingRow].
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

func (r *orderRow) recorded() RecordedOrder {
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
	recorded := RecordedOrder{Order: o, location: location{N: r.N, Entry: r.Entry}}
	recorded.Metadata = sale.Metadata(r.Metadata)
	if err := cmp.Or(damage, codec.ReadOrderDetails(r.Details, &recorded.Order)); err != nil {
		recorded.Order = o
		recorded.Damage = codec.Unreadable("the row of order "+r.ID, err)
	}
	return recorded
}

const waitingTable = "waiting_orders"

// table returns the name of the table for the sale's orders that have the given status. Shops may query the table
// "orders" directly, and should see only real orders there. So there are separate tables for failed orders, for orders
// on the waiting list, and for the orders of a rehearsal (a temporary test sale).
func (s storedSale) table(status sale.Status) string {
	switch {
	case status == sale.Waiting:
		return waitingTable
	case s.Rehearsal:
		return "rehearsal_orders"
	case status == sale.Failed:
		return "failures"
	}
	return "orders"
}

// The tables method lists the tables that may contain the sale's orders. Use this method when the sale is not locked.
//
// While the caller is reading, an order can move from the table "waiting_orders" to another table. So "waiting_orders"
// comes first in the list. An order that has already left this table is then found in a later table.
func (s storedSale) tables() []string {
	var tables []string
	if s.Totals.Waiting > 0 {
		tables = append(tables, waitingTable)
	}
	tables = append(tables, s.table(sale.Confirmed))
	if s.Totals.Failed+s.Totals.Waiting > 0 {
		tables = append(tables, s.table(sale.Failed))
	}
	return slices.Compact(tables)
}

// lockedTables returns the tables that contain orders of the sale. The caller must have the sale's lock.
func (s storedSale) lockedTables() (tables []string) {
	if s.Totals.Waiting > 0 {
		tables = append(tables, waitingTable)
	}
	if s.Totals.Created() > 0 {
		tables = append(tables, s.table(sale.Confirmed))
	}
	if s.Totals.Failed > 0 {
		tables = append(tables, s.table(sale.Failed))
	}
	return slices.Compact(tables)
}

// orderQuery describes a SELECT of orders. The query runs once on each of the tables, and must use the named index.
type orderQuery struct {
	tables []string
	index  string
	where  string
	args   arguments
}

func selectOrders(ctx context.Context, q sqlx.QueryerContext, query orderQuery) ([]RecordedOrder, error) {
	var all []RecordedOrder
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
	if len(query.tables) > 1 && query.tables[0] == waitingTable {
		return dropStaleWaiting(all), nil
	}
	return all, nil
}

// dropStaleWaiting removes duplicates from the result of reading several tables. An order that left the waiting list
// between two reads appears twice, and its copy with the status "waiting" is the outdated one.
func dropStaleWaiting(found []RecordedOrder) []RecordedOrder {
	moved := map[sale.OrderID]bool{}
	for i := range found {
		if found[i].Status != sale.Waiting {
			moved[found[i].ID] = true
		}
	}
	return slices.DeleteFunc(found, func(r RecordedOrder) bool { return r.Status == sale.Waiting && moved[r.ID] })
}
