package ledger

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
	"sync"

	"doorbuster/internal/batch"

	"github.com/jmoiron/sqlx"
)

// Each table has a Go struct for its rows. The struct's "db" tags contain the column names. The functions in this file
// build SQL from those tags.

// The arguments type is a list of values for the placeholders of an SQL statement.
type arguments []any

// maxRows is the maximum number of rows in one statement. It keeps statements within the limits of both MySQL and
// SQLite.
const maxRows = 1000

// maxAlternatives is the maximum number of conditions that one statement joins with OR. In SQLite each OR adds a level
// to the expression tree, and the tree's depth is limited to 1,000.
const maxAlternatives = 500

// maxBytes limits the total size of the binary columns in one statement. Even after escaping, this much data fits into
// MariaDB's default max_allowed_packet of 16 MB. A row cannot be split, so a larger row gets its own statement.
const maxBytes = 4 << 20

// splitRows splits rows into chunks that each fit into one statement. A chunk has at most "limit" rows, and stays
// within [maxBytes].
func splitRows[Row any](rows []Row, limit int) iter.Seq[[]Row] {
	return batch.Split(rows, limit, maxBytes, func(row *Row) int {
		if row, ok := any(row).(sizedRow); ok {
			return row.size()
		}
		return 0
	})
}

// sizedRow is implemented by the row types that have large binary columns. The size counts towards [maxBytes].
type sizedRow interface{ size() int }

// The repeat function returns n copies of text with a separator between them.
func repeat(text, separator string, n int) string {
	return text + strings.Repeat(separator+text, n-1)
}

// placeholders returns a list of n placeholders in parentheses, such as "(?,?,?)".
func placeholders(n int) string { return "(" + repeat("?", ",", n) + ")" }

// withStrings returns a copy of the leading arguments with the elements of list appended.
func withStrings[T ~string](leading arguments, list []T) arguments {
	args := slices.Grow(slices.Clone(leading), len(list))
	for _, element := range list {
		args = append(args, string(element))
	}
	return args
}

// rowFields caches the result of fieldsOf for each row type, because every statement needs that result.
var rowFields sync.Map

// fieldsOf returns the fields of a row struct, including the fields of embedded structs. The result is cached, so
// callers must not modify it.
func fieldsOf[Row any]() []reflect.StructField {
	cached, _ := rowFields.Load(reflect.TypeFor[Row]())
	fields, ok := cached.([]reflect.StructField)
	if !ok {
		isEmbedded := func(field reflect.StructField) bool { return field.Anonymous }
		fields = slices.DeleteFunc(reflect.VisibleFields(reflect.TypeFor[Row]()), isEmbedded)
		rowFields.Store(reflect.TypeFor[Row](), fields)
	}
	return fields
}

func namesOf(fields []reflect.StructField) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Tag.Get("db")
	}
	return names
}

// columnsOf returns the names of a row's columns, in the order of its fields.
func columnsOf[Row any]() []string { return namesOf(fieldsOf[Row]()) }

// columnList returns the names of a row's columns, separated by commas.
func columnList[Row any]() string { return strings.Join(columnsOf[Row](), ", ") }

// valuesOf returns each row's value in the given column.
func valuesOf[Row any](rows []Row, column string) arguments {
	field := fieldsOf[Row]()[slices.Index(columnsOf[Row](), column)]
	values := make(arguments, len(rows))
	for i := range rows {
		values[i] = reflect.ValueOf(&rows[i]).Elem().FieldByIndex(field.Index).Interface()
	}
	return values
}

// insert inserts the rows with as few statements as possible.
func insert[Row any](ctx context.Context, tx *sqlx.Tx, table string, rows []Row) error {
	return writeRows(ctx, tx, "INSERT INTO "+table, rows, "")
}

// The replace function inserts the rows, and overwrites any existing row with the same primary key. Use it only for
// tables without secondary indexes. In other tables, InnoDB may delete the old row and insert a new one, which is more
// work than an update in place.
func replace[Row any](ctx context.Context, tx *sqlx.Tx, table string, rows []Row) error {
	return writeRows(ctx, tx, "REPLACE INTO "+table, rows, "")
}

// orSet returns a clause for the end of an INSERT. If a row with the same key exists, the clause sets one column of
// that row to the prefix followed by the inserted value. For example, the prefix "units + " adds to the column "units".
func (l *Reader) orSet(column, prefix string) string {
	return l.onDuplicate + column + " = " + prefix + fmt.Sprintf(l.newValue, column)
}

func writeRows[Row any](ctx context.Context, tx *sqlx.Tx, start string, rows []Row, end string) error {
	for chunk := range splitRows(rows, maxRows) {
		fields := fieldsToWrite(chunk)
		args := make(arguments, 0, len(fields)*len(chunk))
		for i := range chunk {
			row := reflect.ValueOf(&chunk[i]).Elem()
			for _, field := range fields {
				args = append(args, row.FieldByIndex(field.Index).Interface())
			}
		}
		query := start + " (" + strings.Join(namesOf(fields), ", ") + ") VALUES " +
			repeat(placeholders(len(fields)), ",", len(chunk)) + end
		if _, err := tx.ExecContext(ctx, query, args...); err != nil {
			return err
		}
	}
	return nil
}

// fieldsToWrite returns the fields to include in an INSERT of the rows. To keep the statement short, a binary column is
// omitted if the column is NULL in every row.
func fieldsToWrite[Row any](rows []Row) []reflect.StructField {
	all := reflect.ValueOf(rows)
	return slices.DeleteFunc(slices.Clone(fieldsOf[Row]()), func(field reflect.StructField) bool {
		empty := field.Type.Kind() == reflect.Slice
		for i := 0; empty && i < len(rows); i++ {
			empty = all.Index(i).FieldByIndex(field.Index).IsNil()
		}
		return empty
	})
}

// deleteRows deletes the sale's rows in which the given column contains one of the given values.
func (b *saleBatch) deleteRows(ctx context.Context, table, column string, values arguments) error {
	for chunk := range slices.Chunk(values, maxRows) {
		query := `DELETE FROM ` + table + ` WHERE sale_id = ? AND ` + column + ` IN ` + placeholders(len(chunk))
		if _, err := b.tx.ExecContext(ctx, query, append(arguments{b.sale.id}, chunk...)...); err != nil {
			return err
		}
	}
	return nil
}

// updateSpec tells [update] which table to change, how to identify the rows, and which columns to set.
type updateSpec struct {
	table   string
	saleID  int64  // the sale that the rows belong to, or 0 if the key column is unique in the whole table
	key     string // the column that identifies a row within the sale
	columns []string
}

// The update function writes the given columns of many rows with as few statements as possible. If the rows have
// different values in a column, a CASE expression selects the value for each row.
func update[Row any](ctx context.Context, tx *sqlx.Tx, spec updateSpec, rows []Row) error {
	// Limit the number of rows per statement. The database searches the CASE expression once for each row, so a
	// statement's cost is quadratic in its number of rows.
	const maxCases = 250
	for chunk := range splitRows(rows, maxCases) {
		keys := valuesOf(chunk, spec.key)
		var assignments []string
		var args arguments
		for _, column := range spec.columns {
			values := valuesOf(chunk, column)
			if allEqual(values) {
				assignments = append(assignments, column+" = ?")
				args = append(args, values[0])
				continue
			}
			cases := strings.Repeat(" WHEN ? THEN ?", len(chunk))
			assignments = append(assignments, column+" = CASE "+spec.key+cases+" END")
			for i := range chunk {
				args = append(args, keys[i], values[i])
			}
		}
		args = append(args, keys...)
		query := "UPDATE " + spec.table + " /*! FORCE INDEX (PRIMARY) */ SET " + strings.Join(assignments, ", ") +
			" WHERE " + spec.key + " IN " + placeholders(len(chunk))
		if spec.saleID != 0 {
			query += " AND sale_id = ?"
			args = append(args, spec.saleID)
		}
		if _, err := tx.ExecContext(ctx, query, args...); err != nil {
			return err
		}
	}
	return nil
}

// changedColumns returns the columns in which before[i] and after[i] differ for at least one i.
func changedColumns[Row any](before, after []Row) (columns []string) {
	old, next := reflect.ValueOf(before), reflect.ValueOf(after)
	for _, field := range fieldsOf[Row]() {
		for i := range before {
			a, b := old.Index(i).FieldByIndex(field.Index), next.Index(i).FieldByIndex(field.Index)
			isBinary := a.Kind() == reflect.Slice
			if isBinary && !bytes.Equal(a.Bytes(), b.Bytes()) || !isBinary && !a.Equal(b) {
				columns = append(columns, field.Tag.Get("db"))
				break
			}
		}
	}
	return columns
}

// rowKey is a primary key that consists of two columns.
type rowKey[First comparable] struct {
	first  First
	second string
}

// keyConditions yields WHERE conditions with their arguments. Use each condition in a separate statement. Together, the
// conditions match all rows with the given two-column keys. The arguments "first" and "second" name the two columns.
//
// Adjacent keys with the same value in the first column are merged into "a = ? AND b IN (...)". So put such keys next
// to each other, to keep the conditions short.
func keyConditions[First comparable](first, second string, pairs []rowKey[First]) iter.Seq2[string, arguments] {
	return func(yield func(string, arguments) bool) {
		for chunk := range slices.Chunk(pairs, maxAlternatives) {
			var conditions []string
			var args arguments
			for len(chunk) > 0 {
				args = append(args, chunk[0].first)
				n := 0
				for ; n < len(chunk) && chunk[n].first == chunk[0].first; n++ {
					args = append(args, chunk[n].second)
				}
				conditions = append(conditions, first+" = ? AND "+second+" IN "+placeholders(n))
				chunk = chunk[n:]
			}
			if !yield("("+strings.Join(conditions, " OR ")+")", args) {
				return
			}
		}
	}
}

func allEqual(values arguments) bool {
	for _, value := range values[1:] {
		if !reflect.DeepEqual(value, values[0]) {
			return false
		}
	}
	return true
}

// distinct sorts the list in place and removes duplicates.
func distinct[T ~string](list []T) []T {
	slices.Sort(list)
	return slices.Compact(list)
}
