package ledger

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/jmoiron/sqlx"

	"doorbuster/internal/batch"
	"doorbuster/sale"
)

// itemRow is a row of the items table.
type itemRow struct {
	SaleID        int64  `db:"sale_id"`
	SKU           string `db:"sku"`
	Rank          int    `db:"place"`
	Name          string `db:"name"`
	Price         int64  `db:"price_minor"`
	Stock         int64  `db:"stock"`
	LimitPerBuyer int64  `db:"limit_per_buyer"`
	Paused        bool   `db:"paused"`
	Unpaid        int64  `db:"unpaid"`
	Confirmed     int64  `db:"confirmed"`
	Pools         string `db:"pools"`
	Ordered       bool   `db:"ordered"`
	Waiting       int64  `db:"waiting"`
	ImageURL      string `db:"image_url"`
	RegularPrice  int64  `db:"regular_price_minor"`
	Metadata      string `db:"metadata"`
}

func (r *itemRow) size() int { return len(r.Name) + len(r.Pools) + len(r.ImageURL) + len(r.Metadata) }

func (s storedSale) itemRow(i *sale.StockedItem) itemRow {
	return itemRow{
		SaleID:        s.id,
		SKU:           i.SKU,
		Rank:          i.Rank,
		Name:          i.Name,
		Price:         i.Price,
		Stock:         i.Stock,
		LimitPerBuyer: i.LimitPerBuyer,
		Paused:        i.Paused,
		Unpaid:        i.Unpaid,
		Confirmed:     i.Confirmed,
		Pools:         string(i.Pools),
		Ordered:       i.Ordered,
		Waiting:       i.Waiting,
		ImageURL:      i.ImageURL,
		RegularPrice:  i.RegularPrice,
		Metadata:      string(i.Metadata),
	}
}

func (r itemRow) item() sale.StockedItem {
	item := sale.Item{
		SKU:           r.SKU,
		Name:          r.Name,
		Price:         r.Price,
		Stock:         r.Stock,
		LimitPerBuyer: r.LimitPerBuyer,
		Paused:        r.Paused,
		Pools:         sale.PoolNames(r.Pools),
		ImageURL:      r.ImageURL,
		RegularPrice:  r.RegularPrice,
		Metadata:      sale.Metadata(r.Metadata),
	}
	byEnd := sale.Holds{Unpaid: r.Unpaid, Confirmed: r.Confirmed, Waiting: r.Waiting}
	return sale.StockedItem{Item: item, Holds: byEnd, Rank: r.Rank, Ordered: r.Ordered}
}

func selectItems(ctx context.Context, q sqlx.QueryerContext, where string, args ...any) (rows []itemRow, err error) {
	query := `SELECT ` + columnList[itemRow]() + ` FROM items /*! FORCE INDEX (PRIMARY) */ WHERE ` + where
	if err := sqlx.SelectContext(ctx, q, &rows, query, args...); err != nil {
		return nil, fmt.Errorf("reading items: %w", err)
	}
	return rows, nil
}

// Catalogue returns a sale with its items and pools.
func (l *Reader) Catalogue(ctx context.Context, slug string) (sale.Catalogue, error) {
	s, err := l.findSale(ctx, l.reads, slug)
	if err != nil {
		return sale.Catalogue{}, err
	}
	return readCatalogue(ctx, l.reads, s)
}

// Catalogues reads the items and pools of the sales. It needs the same two queries for any number of sales, so use
// [SplitByItems] to limit the size of the result.
func (l *Reader) Catalogues(ctx context.Context, sales []ListedSale) ([]sale.Catalogue, error) {
	return readCatalogues(ctx, l.reads, sales)
}

// SplitByItems splits a list of sales into parts that together have about as many items as the largest possible sale.
func SplitByItems(sales []ListedSale) iter.Seq[[]ListedSale] {
	return batch.Split(sales, maxRows/4, sale.MaxItems, func(s *ListedSale) int { return s.Items })
}

func readCatalogue(ctx context.Context, q sqlx.QueryerContext, s storedSale) (sale.Catalogue, error) {
	catalogues, err := readCatalogues(ctx, q, []ListedSale{s.listed()})
	if err != nil {
		return sale.Catalogue{}, err
	}
	return catalogues[0], nil
}

func readCatalogues(ctx context.Context, q sqlx.QueryerContext, sales []ListedSale) ([]sale.Catalogue, error) {
	catalogues := make([]sale.Catalogue, len(sales))
	byID := make(map[int64]*sale.Catalogue, len(sales))
	hasPools := false
	for i, s := range sales {
		catalogues[i] = sale.Catalogue{Sale: s.Sale, Items: make([]sale.StockedItem, 0, s.Items)}
		byID[s.id] = &catalogues[i]
		hasPools = hasPools || s.Pools > 0
	}
	itemRows, err := selectItems(ctx, q, `sale_id IN `+placeholders(len(sales)), idsOf(sales)...)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(itemRows, func(a, b itemRow) int { return a.Rank - b.Rank })
	for _, row := range itemRows {
		byID[row.SaleID].Items = append(byID[row.SaleID].Items, row.item())
		// An operator may have added a pool and an item since we read the sale's row, which counts the pools.
		hasPools = hasPools || row.Pools != ""
	}
	if !hasPools {
		return catalogues, nil
	}

	poolRows, err := selectPools(ctx, q, idsOf(sales))
	for _, row := range poolRows {
		byID[row.SaleID].Pools = append(byID[row.SaleID].Pools, row.pool())
	}
	return catalogues, err
}

// loadItems reads the items that the transaction's commands need.
func (t *transaction) loadItems(ctx context.Context) error {
	var keys []rowKey[int64]
	for _, b := range t.batches {
		for _, sku := range distinct(b.needs.SKUs) {
			keys = append(keys, rowKey[int64]{b.sale.id, sku})
		}
	}
	for where, args := range keyConditions("sale_id", "sku", keys) {
		rows, err := selectItems(ctx, t.tx, where, args...)
		if err != nil {
			return err
		}
		for _, row := range rows {
			t.byID[row.SaleID].addItem(row.item())
		}
	}
	return nil
}

// loadItemsWhere reads the sale's items that match an SQL condition.
func (b *saleBatch) loadItemsWhere(ctx context.Context, condition string) error {
	rows, err := selectItems(ctx, b.tx, `sale_id = ? AND `+condition, b.sale.id)
	for _, row := range rows {
		b.addItem(row.item())
	}
	return err
}

func (b *saleBatch) addItem(item sale.StockedItem) {
	b.items[item.SKU] = item
	b.set.Items[item.SKU] = &item
}

// appendChangedItems appends a row for each item that the batch has added or changed.
func (b *saleBatch) appendChangedItems(rows []itemRow) []itemRow {
	for sku, item := range b.set.Items {
		if b.items[sku] != *item {
			rows = append(rows, b.sale.itemRow(item))
		}
	}
	return rows
}
