package ledger

import (
	"context"
	"fmt"
	"slices"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

// itemRow is a row of items.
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

func (s storedSale) itemRow(i *sale.Stocked) itemRow {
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

func (r itemRow) item() sale.Stocked {
	item := sale.Item{
		SKU:           r.SKU,
		Name:          r.Name,
		Price:         r.Price,
		Stock:         r.Stock,
		LimitPerBuyer: r.LimitPerBuyer,
		Paused:        r.Paused,
		Pools:         sale.PoolNames(r.Pools),
	}
	holds := sale.Holds{Unpaid: r.Unpaid, Confirmed: r.Confirmed, Waiting: r.Waiting}
	return sale.Stocked{Item: item, Holds: holds, Rank: r.Rank, Ordered: r.Ordered}
}

// selectItems takes the sale's id as its first argument.
func selectItems(ctx context.Context, q sqlx.QueryerContext, rest string, args ...any) ([]sale.Stocked, error) {
	var rows []itemRow
	query := `SELECT ` + columnList[itemRow]() + ` FROM items /*! FORCE INDEX (PRIMARY) */ WHERE sale_id = ? ` + rest
	if err := sqlx.SelectContext(ctx, q, &rows, query, args...); err != nil {
		return nil, fmt.Errorf("reading items: %w", err)
	}
	items := make([]sale.Stocked, len(rows))
	for i, row := range rows {
		items[i] = row.item()
	}
	return items, nil
}

// Catalogue returns a sale with its items and pools.
func (l *Ledger) Catalogue(ctx context.Context, slug string) (sale.Catalogue, error) {
	s, err := l.findSale(ctx, l.reads, slug)
	if err != nil {
		return sale.Catalogue{}, err
	}
	return readCatalogue(ctx, l.reads, s)
}

func readCatalogue(ctx context.Context, q sqlx.QueryerContext, s storedSale) (sale.Catalogue, error) {
	items, err := selectItems(ctx, q, `ORDER BY place`, s.id)
	if err != nil {
		return sale.Catalogue{}, err
	}
	// The pools are read last, and whenever an item names one, in case both have just been added.
	if slices.ContainsFunc(items, func(item sale.Stocked) bool { return item.Pools != "" }) {
		s.Pools = max(s.Pools, 1)
	}
	pools, err := selectPools(ctx, q, s)
	return sale.Catalogue{Sale: s.Sale, Items: items, Pools: pools}, err
}

// move is by how many units an item's counters have changed.
type move struct{ unpaid, confirmed, waiting int64 }

func (w *work) writeItems(ctx context.Context) error {
	var added, redefined []itemRow
	moved := map[move][]string{}
	for sku, item := range w.book.Items {
		before, existed := w.items[sku]
		switch {
		case !existed:
			added = append(added, w.sale.itemRow(item))
		case before.Item != item.Item:
			redefined = append(redefined, w.sale.itemRow(item))
		case before != *item:
			by := move{
				unpaid:    item.Unpaid - before.Unpaid,
				confirmed: item.Confirmed - before.Confirmed,
				waiting:   item.Waiting - before.Waiting,
			}
			moved[by] = append(moved[by], sku)
		}
	}
	if err := insert(ctx, w.tx, "items", added); err != nil {
		return err
	}
	isKey := func(column string) bool { return column == "sale_id" || column == "sku" }
	if err := w.updateItems(ctx, slices.DeleteFunc(columnsOf[itemRow](), isKey), redefined); err != nil {
		return err
	}
	return w.moveCounters(ctx, moved)
}

// moveCounters gives one statement to the many items of a batch that move by the same few units, and one
// to all the others.
func (w *work) moveCounters(ctx context.Context, moved map[move][]string) error {
	const worthAStatement = 20
	var others []itemRow
	for by, skus := range moved {
		if len(skus) < worthAStatement {
			for _, sku := range skus {
				others = append(others, w.sale.itemRow(w.book.Items[sku]))
			}
			continue
		}
		query := `UPDATE items /*! FORCE INDEX (PRIMARY) */
			SET unpaid = unpaid + ?, confirmed = confirmed + ?, waiting = waiting + ?, ordered = 1
			WHERE sale_id = ? AND sku IN ` + marks(len(skus))
		args := withList(arguments{by.unpaid, by.confirmed, by.waiting, w.sale.id}, skus)
		if _, err := w.tx.ExecContext(ctx, query, args...); err != nil {
			return err
		}
	}
	return w.updateItems(ctx, []string{"unpaid", "confirmed", "waiting", "ordered"}, others)
}

func (w *work) updateItems(ctx context.Context, columns []string, rows []itemRow) error {
	return update(ctx, w.tx, updating{table: "items", saleID: w.sale.id, key: "sku", columns: columns}, rows)
}
