package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

func ordersByID(
	ctx context.Context, q sqlx.QueryerContext, tables []string, ids []sale.OrderID,
) ([]RecordedOrder, error) {
	var all []RecordedOrder
	for chunk := range slices.Chunk(ids, maxRows) {
		where := `id IN ` + placeholders(len(chunk))
		query := orderQuery{tables: tables, index: "by_id", where: where, args: withStrings(nil, chunk)}
		found, err := selectOrders(ctx, q, query)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// ordersByNumber reads the orders whose sequence numbers are greater than "after" and at most "last".
func ordersByNumber(
	ctx context.Context, q sqlx.QueryerContext, s storedSale, tables []string, after, last int64,
) ([]RecordedOrder, error) {
	const where = `sale_id = ? AND n > ? AND n <= ?`
	query := orderQuery{tables: tables, index: "PRIMARY", where: where, args: arguments{s.id, after, last}}
	return selectOrders(ctx, q, query)
}

// ordersByPrefix reads the orders whose IDs start with one of the prefixes. Each prefix identifies a sale and a buyer.
//
// The argument "clause" is optional SQL for the end of the query, and "args" contains its values. The function may run
// several queries, and the clause applies to each query separately.
func ordersByPrefix(
	ctx context.Context, q sqlx.QueryerContext, tables, prefixes []string, clause string, args ...any,
) ([]RecordedOrder, error) {
	var all []RecordedOrder
	for chunk := range slices.Chunk(distinct(prefixes), maxAlternatives) {
		ranges := repeat(`id BETWEEN ? AND ?`, ` OR `, len(chunk))
		query := orderQuery{tables: tables, index: "by_id", where: `(` + ranges + `)` + clause}
		for _, prefix := range chunk {
			query.args = append(query.args, prefix, prefix+"~")
		}
		query.args = append(query.args, args...)
		found, err := selectOrders(ctx, q, query)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// Orders returns the sale's orders that have the given IDs, including failed orders.
func (l *Reader) Orders(ctx context.Context, slug string, ids []sale.OrderID) ([]RecordedOrder, error) {
	s, err := l.findSale(ctx, l.reads, slug)
	if err != nil {
		return nil, err
	}
	return ordersByID(ctx, l.reads, s.tables(), ids)
}

// Order returns the recorded order with the given ID, even if the order has failed.
func (l *Reader) Order(ctx context.Context, id sale.OrderID) (RecordedOrder, error) {
	found, err := l.Orders(ctx, id.Sale(), []sale.OrderID{id})
	if err != nil && !errors.Is(err, sale.ErrSaleNotFound) {
		return RecordedOrder{}, err
	}
	if len(found) == 0 {
		return RecordedOrder{}, sale.ErrOrderNotFound
	}
	return found[0], found[0].Damage
}

func byNumber(a, b RecordedOrder) int { return cmp.Compare(a.N, b.N) }

// latestOfBuyer is the condition that selects a buyer's latest orders. The function latestOfBuyerArgs returns its
// arguments.
const latestOfBuyer = `id BETWEEN ? AND ? AND buyer = ? ORDER BY n DESC LIMIT ?`

func latestOfBuyerArgs(slug, buyer string, limit int) arguments {
	prefix := sale.BuyerPrefix(slug, buyer)
	return arguments{prefix, prefix + "~", buyer, limit}
}

// BuyerOrders returns up to limit of a buyer's latest orders in a sale, oldest first.
func (l *Reader) BuyerOrders(ctx context.Context, slug, buyer string, limit int) ([]sale.Order, error) {
	s, err := l.findSale(ctx, l.reads, slug)
	if err != nil {
		return nil, err
	}
	query := orderQuery{tables: s.tables(), index: "by_id", where: latestOfBuyer}
	query.args = latestOfBuyerArgs(slug, buyer, limit)
	found, err := selectOrders(ctx, l.reads, query)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(found, byNumber)
	return PlainOrders(found[max(0, len(found)-limit):])
}

// BuyerKeys is like [Reader.BuyerOrders], but returns only the keys of the orders. Use it only for a closed sale. In a
// live sale, an order could move to another table during the call, and would then be listed twice.
func (l *Reader) BuyerKeys(ctx context.Context, slug, buyer string, limit int) (keys []string, err error) {
	s, err := l.findSale(ctx, l.reads, slug)
	if err != nil {
		return nil, err
	}
	type numberedID struct {
		ID sale.OrderID
		N  int64
	}
	var all []numberedID
	for _, table := range s.tables() {
		var rows []numberedID
		query := `SELECT id, n FROM ` + table + ` /*! FORCE INDEX (by_id) */ WHERE ` + latestOfBuyer
		if err := l.reads.SelectContext(ctx, &rows, query, latestOfBuyerArgs(slug, buyer, limit)...); err != nil {
			return nil, fmt.Errorf("reading %s: %w", table, err)
		}
		all = append(all, rows...)
	}
	slices.SortFunc(all, func(a, b numberedID) int { return cmp.Compare(a.N, b.N) })
	for _, row := range all[max(0, len(all)-limit):] {
		keys = append(keys, row.ID.Key())
	}
	return keys, nil
}

// OrdersOf returns all orders of the given buyers in a sale. In rare cases the result also contains the orders of
// another buyer, because two buyers can have the same order ID prefix.
func (l *Reader) OrdersOf(ctx context.Context, slug string, buyers []string) ([]RecordedOrder, error) {
	s, err := l.findSale(ctx, l.reads, slug)
	if err != nil {
		return nil, err
	}
	return ordersByPrefix(ctx, l.reads, s.tables(), prefixesOf(slug, buyers), "")
}

func prefixesOf(slug string, buyers []string) []string {
	prefixes := make([]string, len(buyers))
	for i, buyer := range buyers {
		prefixes[i] = sale.BuyerPrefix(slug, buyer)
	}
	return prefixes
}

// PlainOrders converts recorded orders to [sale.Order] values. If any order's row could not be decoded, PlainOrders
// returns the first such error instead.
func PlainOrders(found []RecordedOrder) ([]sale.Order, error) {
	orders := make([]sale.Order, len(found))
	for i, r := range found {
		if r.Damage != nil {
			return nil, r.Damage
		}
		orders[i] = r.Order
	}
	return orders, nil
}
