package ledger

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"doorbuster/sale"
)

const (
	// maxPageBytes is roughly the largest size of a page of orders. A page of very large orders ends early.
	maxPageBytes = 1 << 20
	// maxExamined is how many orders are examined for one page. No index finds the orders for one SKU, so without this
	// limit, one request could read a whole sale.
	maxExamined = 20_000
)

// OrderFilter selects some of a sale's orders. An order must match every field that is not empty.
type OrderFilter struct {
	Status     sale.Status
	SKU, Buyer string
}

func (f OrderFilter) matches(o *sale.Order) bool {
	return (f.Status == "" || o.Status == f.Status) && (f.SKU == "" || o.Lines.Of(f.SKU).Quantity > 0)
}

// The method "sortsByDeadline" reports whether the list is sorted by payment deadline. Other lists are sorted by when
// the orders were recorded.
//
// The only index that contains the status is sorted by deadline. A second index would slow down every order.
func (f OrderFilter) sortsByDeadline() bool {
	return f.Buyer == "" && f.Status != "" && f.Status != sale.Waiting
}

// OrderPage returns up to limit of a sale's recorded orders, starting after the cursor "after". The result "next" is
// the cursor for the next page, or "" at the end of the list. A page that is not the last page may be short or empty.
func (l *Reader) OrderPage(
	ctx context.Context, slug string, filter OrderFilter, after string, limit int,
) (page []sale.Order, next string, err error) {
	s, err := l.findSale(ctx, l.reads, slug)
	if err != nil {
		return nil, "", err
	}
	at := orderCursor{list: crc32.ChecksumIEEE(fmt.Append(nil, s.id, filter))}
	if err := at.parse(after); err != nil {
		return nil, "", err
	}
	count, size := limit+1, 0
	if filter.SKU != "" {
		count = max(count, 1000)
	}
	for examined := 0; examined < maxExamined; examined += count {
		found, err := l.ordersAfter(ctx, s, filter, at, count)
		if err != nil {
			return nil, "", err
		}
		for i := range found {
			r := &found[i]
			if filter.matches(&r.Order) {
				if len(page) == limit || size > maxPageBytes {
					return page, at.String(), nil
				}
				if r.Damage != nil {
					return nil, "", r.Damage
				}
				page = append(page, r.Order)
				size += r.Size()
			}
			at.moveTo(r)
		}
		if len(found) < count {
			return page, "", nil
		}
	}
	return page, at.String(), nil
}

// ordersAfter reads up to count orders after the cursor. The caller must still check that each order matches the
// filter.
func (l *Reader) ordersAfter(
	ctx context.Context, s storedSale, filter OrderFilter, at orderCursor, count int,
) ([]RecordedOrder, error) {
	if filter.sortsByDeadline() {
		return l.ordersAfterDeadline(ctx, s, filter.Status, at, count)
	}
	// The tables are read one after another. If an order that is recorded between two reads were listed, the cursor
	// could move past an order in a table that was read earlier. So read only the orders that existed at the start.
	const byNumbers = `sale_id = ? AND n > ? AND n <= ? ORDER BY n LIMIT ?`
	query := orderQuery{tables: s.tables(), index: "PRIMARY", where: byNumbers}
	query.args = arguments{s.id, at.n, s.Totals.Orders(), count}
	if filter.Status != "" {
		query.tables = []string{s.table(filter.Status)}
	}
	if filter.Buyer != "" {
		prefix := sale.BuyerPrefix(s.Slug, filter.Buyer)
		query.index = "by_id"
		query.where = `id BETWEEN ? AND ? AND buyer = ? AND ` + byNumbers
		query.args = append(arguments{prefix, prefix + "~", filter.Buyer}, query.args...)
	}
	found, err := selectOrders(ctx, l.reads, query)
	slices.SortFunc(found, byNumber)
	return found[:min(count, len(found))], err
}

// ordersAfterDeadline reads the remaining orders that have the cursor's deadline, and then the orders with later
// deadlines. Orders without a deadline come first.
func (l *Reader) ordersAfterDeadline(
	ctx context.Context, s storedSale, status sale.Status, at orderCursor, count int,
) ([]RecordedOrder, error) {
	deadline := time.UnixMilli(at.deadline).UTC()
	isSame, args := `pay_by = ?`, arguments{s.id, string(status), deadline}
	if at.deadline == 0 {
		isSame, args = `pay_by IS NULL`, args[:2]
	}
	found, err := selectOrders(ctx, l.reads, orderQuery{
		tables: []string{s.table(status)},
		index:  "by_deadline",
		where: `sale_id = ? AND status = ? AND (` + isSame + ` AND n > ? OR pay_by > ?)
			ORDER BY pay_by` + l.thenByNumber + ` LIMIT ?`,
		args: append(args, at.n, deadline, count),
	})
	byDeadline := func(a, b RecordedOrder) int { return cmp.Or(a.PayBy.Compare(b.PayBy), byNumber(a, b)) }
	if !slices.IsSortedFunc(found, byDeadline) { // the cursor would then skip orders
		return nil, sale.Errorf(sale.Internal, "the database did not read the orders in the sequence of their index")
	}
	return found, err
}

// An orderCursor is a position in a list of orders.
type orderCursor struct {
	list     uint32 // a checksum of the sale and the filter, which reveals a cursor that belongs to another list
	deadline int64  // the last order's pay_by in milliseconds, or 0 if that order has no deadline
	n        int64  // the last order's sequence number
}

const orderCursorFormat = "%x-%x-%x"

func (c *orderCursor) String() string { return fmt.Sprintf(orderCursorFormat, c.list, c.deadline, c.n) }

func (c *orderCursor) moveTo(r *RecordedOrder) {
	c.deadline = max(0, r.PayBy.UnixMilli())
	c.n = r.N
}

// The method "parse" moves the cursor to the position in the text. An empty text means the start of the list.
func (c *orderCursor) parse(text string) error {
	if text == "" {
		return nil
	}
	var list uint32
	_, err := fmt.Sscanf(text, orderCursorFormat, &list, &c.deadline, &c.n)
	isValid := err == nil && text == c.String() && c.deadline >= 0 && time.UnixMilli(c.deadline).Year() <= 9999
	if !isValid || list != c.list {
		const detail = "after must be the value of 'next' from an earlier page with the same sale and the same filters"
		return sale.Errorf(sale.InvalidRequest, detail)
	}
	return nil
}
