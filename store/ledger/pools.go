package ledger

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

// poolRow is a row of pools.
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

// selectPools returns all of a sale's pools. For a sale that has none, it asks nothing.
func selectPools(ctx context.Context, q sqlx.QueryerContext, s storedSale) (pools []sale.StockedPool, err error) {
	if s.Pools == 0 {
		return nil, nil
	}
	var rows []poolRow
	query := `SELECT ` + columnList[poolRow]() + ` FROM pools WHERE sale_id = ? ORDER BY place`
	if err := sqlx.SelectContext(ctx, q, &rows, query, s.id); err != nil {
		return nil, fmt.Errorf("reading pools: %w", err)
	}
	for _, r := range rows {
		pools = append(pools, sale.StockedPool{
			Pool:  sale.Pool{Name: r.Name, Stock: r.Stock},
			Holds: sale.Holds{Unpaid: r.Unpaid, Confirmed: r.Confirmed, Waiting: r.Waiting},
			Rank:  r.Rank,
		})
	}
	return pools, nil
}

func (w *work) loadPools(ctx context.Context) error {
	pools, err := selectPools(ctx, w.tx, w.sale)
	for _, pool := range pools {
		w.pools[pool.Name] = pool
		w.book.Pools[pool.Name] = &pool
	}
	return err
}

func (w *work) writePools(ctx context.Context) error {
	var added, changed []poolRow
	for name, pool := range w.book.Pools {
		before, existed := w.pools[name]
		switch {
		case !existed:
			added = append(added, w.sale.poolRow(pool))
		case before != *pool:
			changed = append(changed, w.sale.poolRow(pool))
		}
	}
	if err := insert(ctx, w.tx, "pools", added); err != nil {
		return err
	}
	columns := []string{"stock", "unpaid", "confirmed", "waiting"}
	return update(ctx, w.tx, updating{table: "pools", saleID: w.sale.id, key: "name", columns: columns}, changed)
}
