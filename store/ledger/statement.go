package ledger

import (
	"context"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"
)

// row is the values of one row, as database/sql takes them.
type row []any

// maxRows bounds the rows in one statement, within both engines' limits.
const maxRows = 1000

// repeat returns n copies of text with a separator between them.
func repeat(text, separator string, n int) string {
	return text + strings.Repeat(separator+text, n-1)
}

// marks returns a list of n placeholders in brackets.
func marks(n int) string { return "(" + repeat("?", ",", n) + ")" }

// values returns the list as a statement's arguments, after the leading ones.
func values[T any](leading row, list []T) row {
	args := slices.Grow(slices.Clone(leading), len(list))
	for _, v := range list {
		args = append(args, v)
	}
	return args
}

// insert adds rows, with as few statements as it can.
func insert(ctx context.Context, tx *sqlx.Tx, table, columns string, rows []row) error {
	for chunk := range slices.Chunk(rows, maxRows) {
		query := "INSERT INTO " + table + " (" + columns + ") VALUES " + repeat(marks(len(chunk[0])), ",", len(chunk))
		if _, err := tx.ExecContext(ctx, query, slices.Concat(chunk...)...); err != nil {
			return err
		}
	}
	return nil
}

// update gives each of a sale's rows its own values. A row is its key followed
// by a value for each column. A column with no name is left as it is.
func update(ctx context.Context, tx *sqlx.Tx, table string, saleID int64, key string, columns []string, rows []row) error {
	const maxCases = 250 // each row walks each CASE, so the work grows with the square
	for chunk := range slices.Chunk(rows, maxCases) {
		var sets []string
		var args row
		for i, column := range columns {
			if column == "" {
				continue
			}
			first := chunk[0][1+i]
			if !slices.ContainsFunc(chunk, func(r row) bool { return r[1+i] != first }) {
				sets, args = append(sets, column+" = ?"), append(args, first)
				continue
			}
			sets = append(sets, column+" = CASE "+key+strings.Repeat(" WHEN ? THEN ?", len(chunk))+" END")
			for _, r := range chunk {
				args = append(args, r[0], r[1+i])
			}
		}
		args = append(args, saleID)
		for _, r := range chunk {
			args = append(args, r[0])
		}
		query := "UPDATE " + table + " /*! FORCE INDEX (PRIMARY) */ SET " + strings.Join(sets, ", ") +
			" WHERE sale_id = ? AND " + key + " IN " + marks(len(chunk))
		if _, err := tx.ExecContext(ctx, query, args...); err != nil {
			return err
		}
	}
	return nil
}

// collect runs a query and scans each of its rows.
func collect[T any](ctx context.Context, q sqlx.QueryerContext, scan func(*sqlx.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := q.QueryxContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		one, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

// distinct sorts the list and drops its repeats.
func distinct[T ~string](list []T) []T {
	slices.Sort(list)
	return slices.Compact(list)
}
