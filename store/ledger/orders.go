package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/jmoiron/sqlx"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// Recorded is an order as the ledger has it.
type Recorded struct {
	sale.Order
	place
}

type place struct {
	N     int64 // its number within the sale, in the order of recording
	Entry int64 // the journal entry of its latest change
}

// table returns where the sale keeps orders in that status. The shop may read
// orders, so failures and rehearsals stay out of it.
func (s saleRow) table(status sale.Status) string {
	switch {
	case s.Rehearsal:
		return "rehearsal_orders"
	case status == sale.Failed:
		return "failures"
	}
	return "orders"
}

// tables returns the tables in which the sale has rows.
func (s saleRow) tables() []string {
	if s.Totals.Failed == 0 || s.Rehearsal {
		return []string{s.table(sale.Confirmed)}
	}
	return []string{s.table(sale.Confirmed), s.table(sale.Failed)}
}

const orderColumns = `n, id, buyer, sku, quantity, price_minor, currency, created_at, reason, status, version, entry, pay_by, payments`

func scanOrder(rows *sqlx.Rows) (r Recorded, err error) {
	var id, reason, status string // database/sql takes a slow road to named types
	var payBy sql.NullTime
	var payments sql.NullString
	err = rows.Scan(&r.N, &id, &r.Buyer, &r.SKU, &r.Quantity, &r.Price, &r.Currency, &r.CreatedAt,
		&reason, &status, &r.Version, &r.Entry, &payBy, &payments)
	if err != nil {
		return r, err
	}
	r.ID, r.Reason, r.Status = sale.OrderID(id), sale.Code(reason), sale.Status(status)
	r.CreatedAt, r.PayBy = r.CreatedAt.UTC(), payBy.Time.UTC()
	r.Payments, err = codec.Payments(payments.String)
	return r, err
}

// selectOrders reads matching orders from each of the tables, through an index.
func selectOrders(ctx context.Context, q sqlx.QueryerContext, tables []string, index, where string, args row) ([]Recorded, error) {
	var all []Recorded
	for _, table := range tables {
		found, err := collect(ctx, q, scanOrder,
			`SELECT `+orderColumns+` FROM `+table+` /*! FORCE INDEX (`+index+`) */ WHERE `+where, args...)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", table, err)
		}
		all = append(all, found...)
	}
	return all, nil
}

func ordersByID(ctx context.Context, q sqlx.QueryerContext, tables []string, ids []sale.OrderID) ([]Recorded, error) {
	var all []Recorded
	for chunk := range slices.Chunk(ids, maxRows) {
		args := make(row, len(chunk))
		for i, id := range chunk {
			args[i] = string(id)
		}
		found, err := selectOrders(ctx, q, tables, "by_id", `id IN `+marks(len(chunk)), args)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// ordersByPrefix reads the orders of the buyers that have these id prefixes.
// A limit, if not empty, applies to each of its queries.
func ordersByPrefix(ctx context.Context, q sqlx.QueryerContext, tables, prefixes []string, limit string) ([]Recorded, error) {
	const maxRanges = 500 // SQLite nests each OR, to a depth of at most 1,000
	var all []Recorded
	for chunk := range slices.Chunk(distinct(prefixes), maxRanges) {
		args := make(row, 0, 2*len(chunk))
		for _, prefix := range chunk {
			args = append(args, prefix, prefix+"~")
		}
		found, err := selectOrders(ctx, q, tables, "by_id", repeat(`id BETWEEN ? AND ?`, ` OR `, len(chunk))+limit, args)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// Orders returns those of a sale's orders, failed ones too, that have these ids.
func (l *Ledger) Orders(ctx context.Context, slug string, ids []sale.OrderID) ([]Recorded, error) {
	s, err := findSale(ctx, l.reads, slug)
	if err != nil {
		return nil, err
	}
	return ordersByID(ctx, l.reads, s.tables(), ids)
}

// Order returns one order, which may be a failed one.
func (l *Ledger) Order(ctx context.Context, id sale.OrderID) (Recorded, error) {
	found, err := l.Orders(ctx, id.Sale(), []sale.OrderID{id})
	if err != nil && sale.CodeOf(err) != sale.SaleNotFound {
		return Recorded{}, err
	}
	if len(found) == 0 {
		return Recorded{}, sale.ErrOrderNotFound
	}
	return found[0], nil
}

func byNumber(a, b Recorded) int { return cmp.Compare(a.N, b.N) }

// MaxListed bounds a list of one buyer's orders in a sale.
const MaxListed = 10_000

// BuyerOrders returns a buyer's orders in a sale, oldest first.
func (l *Ledger) BuyerOrders(ctx context.Context, slug, buyer string) ([]sale.Order, error) {
	s, err := findSale(ctx, l.reads, slug)
	if err != nil {
		return nil, err
	}
	found, err := ordersByPrefix(ctx, l.reads, s.tables(), []string{sale.BuyerPrefix(slug, buyer)},
		fmt.Sprintf(` ORDER BY n DESC LIMIT %d`, MaxListed))
	slices.SortFunc(found, byNumber)
	orders := ordersOf(found, buyer)
	return orders[max(0, len(orders)-MaxListed):], err
}

// OrdersOf returns all that these buyers have ordered in a sale and, rarely, the
// orders of another whose ids begin alike.
func (l *Ledger) OrdersOf(ctx context.Context, slug string, buyers []string) ([]Recorded, error) {
	s, err := findSale(ctx, l.reads, slug)
	if err != nil {
		return nil, err
	}
	prefixes := make([]string, len(buyers))
	for i, buyer := range buyers {
		prefixes[i] = sale.BuyerPrefix(slug, buyer)
	}
	return ordersByPrefix(ctx, l.reads, s.tables(), prefixes, "")
}
