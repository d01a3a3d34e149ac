package ledger

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/jmoiron/sqlx"

	"doorbuster/sale"
)

// countRow is a row of the table limit_counts. Only a transaction that has the sale's lock writes the sale's rows.
type countRow struct {
	Counter []byte `db:"counter"`
	SaleID  int64  `db:"sale_id"`
	Units   int64  `db:"units"`
}

type seriesRow struct {
	Name string `db:"name"`
}

// lockSeries locks the rows of the series, and creates any missing row. A transaction locks its sales first, and then
// the series in sorted order, so there are no deadlocks.
func (l *Reader) lockSeries(ctx context.Context, tx *sqlx.Tx, names []string) error {
	var rows []seriesRow
	for _, name := range distinct(names) {
		rows = append(rows, seriesRow{Name: name})
	}
	if err := writeRows(ctx, tx, `INSERT INTO series`, rows, l.orSet("name", "")); err != nil {
		return fmt.Errorf("locking the series %v: %w", names, err)
	}
	return nil
}

// ClaimSeries records which secret hashes the identities in a series. The result is false if the series already uses
// another secret.
func (l *Ledger) ClaimSeries(ctx context.Context, name, keyID string) (claimed bool, err error) {
	err = l.inTransaction(ctx, func(tx *sqlx.Tx) error {
		if err := l.lockSeries(ctx, tx, []string{name}); err != nil {
			return err
		}
		const claim = `UPDATE series SET identity_key = ? WHERE name = ? AND identity_key = ''`
		if _, err := tx.ExecContext(ctx, claim, keyID, name); err != nil {
			return err
		}
		return tx.GetContext(ctx, &claimed, `SELECT identity_key = ? FROM series WHERE name = ?`, keyID, name)
	})
	return claimed, err
}

// withFreeSeries locks the series of the given sales, without waiting. It returns the sales whose series are all locked
// by this transaction.
func (l *Reader) withFreeSeries(ctx context.Context, tx *sqlx.Tx, sales []storedSale) ([]storedSale, error) {
	var wanted, locked []string
	for i := range sales {
		wanted = append(wanted, sales[i].Series()...)
	}
	if wanted = distinct(wanted); len(wanted) == 0 {
		return sales, nil
	}
	query := `SELECT name FROM series /*! FORCE INDEX (PRIMARY) */ WHERE name IN ` + placeholders(
		len(wanted),
	) + l.skipLocked
	if err := tx.SelectContext(ctx, &locked, query, withStrings(nil, wanted)...); err != nil {
		return nil, fmt.Errorf("locking series: %w", err)
	}
	isBusy := func(name string) bool { return !slices.Contains(locked, name) }
	return slices.DeleteFunc(sales, func(s storedSale) bool { return slices.ContainsFunc(s.Series(), isBusy) }), nil
}

// loadCounters reads the counters that the transaction's commands may check.
//
// The counters of a series also change in the transactions of other sales, so the series is locked first. A
// transaction that only lowers counters needs no such lock, because lowering a counter cannot exceed a limit.
func (t *transaction) loadCounters(ctx context.Context) error {
	var counters []sale.Counter
	var series []string
	used := sale.Counts{}
	for _, b := range t.batches {
		b.set.Used = used
		if needed := b.needs.Counters(b.set); len(needed) > 0 {
			counters = append(counters, needed...)
			series = append(series, b.sale.Series()...)
		}
	}
	if err := t.ledger.lockSeries(ctx, t.tx, series); err != nil {
		return err
	}
	slices.SortFunc(counters, func(a, b sale.Counter) int { return bytes.Compare(a[:], b[:]) })
	for chunk := range slices.Chunk(slices.Compact(counters), maxRows) {
		args := make(arguments, len(chunk))
		for i := range chunk {
			args[i] = chunk[i][:]
		}
		rows, err := selectCounts(ctx, t.tx, `counter IN `+placeholders(len(chunk)), args...)
		if err != nil {
			return err
		}
		for _, row := range rows {
			used[sale.Counter(row.Counter)] += row.Units
		}
	}
	return nil
}

func selectCounts(ctx context.Context, q sqlx.QueryerContext, where string, args ...any) (rows []countRow, err error) {
	query := `SELECT counter, sale_id, units FROM limit_counts /*! FORCE INDEX (PRIMARY) */ WHERE ` + where
	if err := sqlx.SelectContext(ctx, q, &rows, query, args...); err != nil {
		return nil, fmt.Errorf("reading the counters of limits: %w", err)
	}
	return rows, nil
}

// appendCounts appends a row for each amount that a sale adds to a counter.
func appendCounts(rows []countRow, saleID int64, amounts sale.Counts) []countRow {
	for counter, units := range amounts {
		if units != 0 {
			rows = append(rows, countRow{Counter: counter[:], SaleID: saleID, Units: units})
		}
	}
	return rows
}

// addCounts adds the rows' units to the stored counters. It deletes a row whose units fall to 0, so that no hash of an
// identity stays in the table without an order.
func (l *Reader) addCounts(ctx context.Context, tx *sqlx.Tx, rows []countRow) error {
	slices.SortFunc(rows, func(a, b countRow) int { return bytes.Compare(a.Counter, b.Counter) })
	if err := writeRows(ctx, tx, `INSERT INTO limit_counts`, rows, l.orSet("units", "units + ")); err != nil {
		return err
	}
	lowered := map[int64][]countRow{}
	for _, row := range rows {
		if row.Units < 0 {
			lowered[row.SaleID] = append(lowered[row.SaleID], row)
		}
	}
	for id := range lowered {
		if err := deleteCounts(ctx, tx, id, `units = 0 AND`, lowered[id]); err != nil {
			return err
		}
	}
	return nil
}

// deleteCounts deletes one sale's rows for the given counters, if they match a condition that ends with AND.
func deleteCounts(ctx context.Context, db sqlx.ExecerContext, saleID int64, condition string, rows []countRow) error {
	for chunk := range slices.Chunk(rows, maxRows) {
		query := `DELETE /*! limit_counts */ FROM limit_counts /*! FORCE INDEX (PRIMARY) */ WHERE ` + condition +
			` sale_id = ? AND counter IN ` + placeholders(len(chunk))
		if _, err := db.ExecContext(
			ctx,
			query,
			append(arguments{saleID}, valuesOf(chunk, "counter")...)...); err != nil {
			return fmt.Errorf("deleting the counters of limits: %w", err)
		}
	}
	return nil
}

// deleteSaleCounts deletes all counters of a sale that is being deleted. No index finds the counters of one sale, so
// the function computes them from the sale's orders. It is idempotent.
func deleteSaleCounts(ctx context.Context, db sqlx.ExtContext, s storedSale) error {
	if !s.Limits.Any() {
		return nil
	}
	return scan(ctx, db, s, s.tables(), func(page []RecordedOrder) error {
		counts := sale.Counts{}
		for i := range page {
			counts.Add(&s.Settings, &page[i].Order, 1)
		}
		return deleteCounts(ctx, db, s.id, `units <> 0 AND`, appendCounts(nil, s.id, counts))
	})
}

// Counts returns the units that the sale has added to the counters of its limits.
func (s *Snapshot) Counts(ctx context.Context) (sale.Counts, error) {
	const pageSize = 10_000
	counts := sale.Counts{}
	for _, limit := range s.Sale.Limits.List() {
		prefix := s.Sale.CounterPrefix(limit)
		last := append(prefix[:], bytes.Repeat([]byte{0xff}, len(sale.Counter{})-len(prefix))...)
		for after := prefix[:]; ; {
			const where = `counter > ? AND counter <= ? AND sale_id = ? ORDER BY counter LIMIT ?`
			rows, err := selectCounts(ctx, s.tx, where, after, last, s.stored.id, pageSize)
			if err != nil {
				return nil, err
			}
			for _, row := range rows {
				counts[sale.Counter(row.Counter)] = row.Units
				after = row.Counter
			}
			if len(rows) < pageSize {
				break
			}
		}
	}
	return counts, nil
}
