package ledger

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

// poolRow is a row of the table "pools". A pool is a stock that several items share.
type poolRow struct {
	SaleID    int64  `db:"sale_id"`
	Name      string `db:"name"`
	Rank      int    `db:"place"`
	Stock     int64  `db:"stock"`
	Unpaid    int64  `db:"unpaid"`
	Confirmed int64  `db:"confirmed"`
	Waiting   int64  `db:"waiting"`
}

func (s storedSale) poolRow(p *sale.StockedPool) poolRow {
	return poolRow{
		SaleID:    s.id,
		Name:      p.Name,
		Rank:      p.Rank,
		Stock:     p.Stock,
		Unpaid:    p.Unpaid,
		Confirmed: p.Confirmed,
		Waiting:   p.Waiting,
	}
}

func (r poolRow) pool() sale.StockedPool {
	return sale.StockedPool{
		Pool:  sale.Pool{Name: r.Name, Stock: r.Stock},
		Holds: sale.Holds{Unpaid: r.Unpaid, Confirmed: r.Confirmed, Waiting: r.Waiting},
		Rank:  r.Rank,
	}
}

// selectPools returns all pools (stocks that several items share) of the sales with the given IDs.
func selectPools(ctx context.Context, q sqlx.QueryerContext, ids arguments) (rows []poolRow, err error) {
	query := `SELECT ` + columnList[poolRow]() + ` FROM pools WHERE sale_id IN ` + placeholders(len(ids)) +
		` ORDER BY place`
	if err := sqlx.SelectContext(ctx, q, &rows, query, ids...); err != nil {
		return nil, fmt.Errorf("reading pools: %w", err)
	}
	return rows, nil
}

func (t *transaction) loadPools(ctx context.Context) error {
	var ids arguments
	for _, b := range t.batches {
		if b.sale.Pools > 0 {
			ids = append(ids, b.sale.id)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	rows, err := selectPools(ctx, t.tx, ids)
	for _, row := range rows {
		b := t.byID[row.SaleID]
		b.pools[row.Name] = row.pool()
		b.set.Pools[row.Name] = new(row.pool())
	}
	return err
}

// appendChangedPools appends a row for each pool that the batch has added or changed. A pool is a stock that several
// items share.
func (b *saleBatch) appendChangedPools(rows []poolRow) []poolRow {
	for name, pool := range b.set.Pools {
		if b.pools[name] != *pool {
			rows = append(rows, b.sale.poolRow(pool))
		}
	}
	return rows
}
