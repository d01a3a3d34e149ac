package ledger

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"doorbuster/internal/codec"
	"doorbuster/sale"
)

// saleRow is a sale with the number that the other tables know it by.
type saleRow struct {
	sale.Sale
	id int64
}

// saleID is the subquery that finds a sale's number from its slug.
const saleID = `(SELECT id FROM sales WHERE slug = ?)`

func selectSales(ctx context.Context, q sqlx.QueryerContext, where string, args ...any) ([]saleRow, error) {
	return collect(ctx, q, scanSale, `SELECT id, settings, closed, seq, token, items,
		unpaid, confirmed, expired, cancelled, failed, confirmed_minor, takings_minor, refund_due_minor, refunded_minor
		FROM sales WHERE `+where, args...)
}

func scanSale(rows *sqlx.Rows) (s saleRow, err error) {
	var settings string
	var sums [4][]byte
	t := &s.Totals
	err = rows.Scan(&s.id, &settings, &s.Closed, &s.Head.Seq, &s.Head.Token, &s.Items,
		&t.Unpaid, &t.Confirmed, &t.Expired, &t.Cancelled, &t.Failed,
		&sums[0], &sums[1], &sums[2], &sums[3])
	for i, sum := range []*sale.Sum{&t.ConfirmedMinor, &t.TakingsMinor, &t.RefundDueMinor, &t.RefundedMinor} {
		err = cmp.Or(err, sum.UnmarshalJSON(sums[i]))
	}
	if err == nil {
		s.Settings, err = codec.Settings(settings)
	}
	return s, err
}

func findSale(ctx context.Context, q sqlx.QueryerContext, slug string) (saleRow, error) {
	return readSale(ctx, q, slug, "")
}

func readSale(ctx context.Context, q sqlx.QueryerContext, slug, locking string) (saleRow, error) {
	if !sale.ValidSlug(slug) {
		return saleRow{}, sale.ErrSaleNotFound
	}
	found, err := selectSales(ctx, q, `slug = ?`+locking, slug)
	if err != nil {
		return saleRow{}, fmt.Errorf("reading sale %s: %w", slug, err)
	}
	if len(found) == 0 {
		return saleRow{}, sale.ErrSaleNotFound
	}
	return found[0], nil
}

func listSales(ctx context.Context, q sqlx.QueryerContext, where string) ([]sale.Sale, error) {
	found, err := selectSales(ctx, q, where)
	if err != nil {
		return nil, fmt.Errorf("listing sales: %w", err)
	}
	sales := make([]sale.Sale, len(found))
	for i, s := range found {
		sales[i] = s.Sale
	}
	return sales, nil
}

// Sale returns one sale's summary.
func (l *Ledger) Sale(ctx context.Context, slug string) (sale.Sale, error) {
	s, err := findSale(ctx, l.db, slug)
	return s.Sale, err
}

// Sales returns the shop's sales, newest first. Rehearsals are not among them.
func (l *Ledger) Sales(ctx context.Context) ([]sale.Sale, error) {
	return listSales(ctx, l.reads, `rehearsal = 0 ORDER BY id DESC`)
}

// Live returns the sales that are not closed.
func (l *Ledger) Live(ctx context.Context) ([]sale.Sale, error) {
	return listSales(ctx, l.db, `closed = 0`)
}

// Catalogue is a sale with all its items, in their order.
type Catalogue struct {
	Sale  sale.Sale
	Items []sale.Stocked
}

// Catalogue returns a sale with its items.
func (l *Ledger) Catalogue(ctx context.Context, slug string) (Catalogue, error) {
	s, err := findSale(ctx, l.reads, slug)
	if err != nil {
		return Catalogue{}, err
	}
	items, err := selectItems(ctx, l.reads, `ORDER BY place`, s.id)
	return Catalogue{Sale: s.Sale, Items: items}, err
}

func selectItems(ctx context.Context, q sqlx.QueryerContext, rest string, args ...any) ([]sale.Stocked, error) {
	items, err := collect(ctx, q, func(rows *sqlx.Rows) (i sale.Stocked, err error) {
		err = rows.Scan(&i.SKU, &i.Rank, &i.Name, &i.Price, &i.Stock, &i.LimitPerBuyer, &i.Paused, &i.Unpaid, &i.Confirmed)
		return i, err
	}, `SELECT sku, `+itemColumns+` FROM items /*! FORCE INDEX (PRIMARY) */ WHERE sale_id = ? `+rest, args...)
	if err != nil {
		return nil, fmt.Errorf("reading items: %w", err)
	}
	return items, nil
}

const itemColumns = `place, name, price_minor, stock, limit_per_buyer, paused, unpaid, confirmed`

func itemValues(i *sale.Stocked) row {
	return row{i.SKU, i.Rank, i.Name, i.Price, i.Stock, i.LimitPerBuyer, i.Paused, i.Unpaid, i.Confirmed}
}
