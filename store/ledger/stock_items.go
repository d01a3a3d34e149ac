package ledger

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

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
}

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

func readCatalogue(ctx context.Context, q sqlx.QueryerContext, s storedSale) (sale.Catalogue, error) {
	itemRows, err := selectItems(ctx, q, `sale_id = ? ORDER BY place`, s.id)
	if err != nil {
		return sale.Catalogue{}, err
	}
	c := sale.Catalogue{Sale: s.Sale, Items: make([]sale.StockedItem, len(itemRows))}
	hasPools := s.Pools > 0
	for i, row := range itemRows {
		c.Items[i] = row.item()
		// s.Pools is the number of pools from the sale's row. An operator may have added a pool and an item since we
		// read that row. So also check whether any item uses a pool.
		hasPools = hasPools || row.Pools != ""
	}
	if !hasPools {
		return c, nil
	}
	poolRows, err := selectPools(ctx, q, arguments{s.id})
	for _, row := range poolRows {
		c.Pools = append(c.Pools, row.pool())
	}
	return c, err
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
