package ledger

import (
	"bytes"
	"context"
	"iter"
	"reflect"
	"slices"
	"strings"
	"sync"

	"doorbuster/internal/batch"

	"github.com/jmoiron/sqlx"
)

// A table's row is a struct whose db tags name its columns. The statements here are built from those tags.

// arguments are a statement's, as database/sql takes them.
type arguments []any

// maxRows bounds the rows in one statement, within both engines' limits.
const maxRows = 1000

// maxAlternatives bounds the conditions that OR joins. SQLite nests each OR, to a depth of at most 1,000.
const maxAlternatives = 500

// maxBytes bounds the binary columns in one statement, apart from its first row. Escaped, they are still within
// the 16 MB of MariaDB's default packet.
const maxBytes = 4 << 20

// splitRows cuts rows into runs that one statement can take.
func splitRows[Row any](rows []Row, limit int) iter.Seq[[]Row] {
	return batch.Split(rows, limit, maxBytes, func(row *Row) int {
		if row, ok := any(row).(sizedRow); ok {
			return row.size()
		}
		return 0
	})
}

// sizedRow is a row that may be too large for a statement to take many.
type sizedRow interface{ size() int }

// repeat returns n copies of text with a separator between them.
func repeat(text, separator string, n int) string {
	return text + strings.Repeat(separator+text, n-1)
}

// placeholders returns a list of n placeholders in brackets.
func placeholders(n int) string { return "(" + repeat("?", ",", n) + ")" }

// withStrings returns the leading arguments, and then the list's elements.
func withStrings[T ~string](leading arguments, list []T) arguments {
	args := slices.Grow(slices.Clone(leading), len(list))
	for _, element := range list {
		args = append(args, string(element))
	}
	return args
}

// rowFields caches the result of fieldsOf by the row's type, since every statement asks for it.
var rowFields sync.Map

// fieldsOf returns the fields of a row that are columns. A row may embed another. Callers share the result.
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

// columnList returns a row's columns as a statement lists them.
func columnList[Row any]() string { return strings.Join(columnsOf[Row](), ", ") }

// valuesOf returns what each of the rows has in a column.
func valuesOf[Row any](rows []Row, column string) arguments {
	field := fieldsOf[Row]()[slices.Index(columnsOf[Row](), column)]
	values := make(arguments, len(rows))
	for i := range rows {
		values[i] = reflect.ValueOf(&rows[i]).Elem().FieldByIndex(field.Index).Interface()
	}
	return values
}

// insert adds rows, with as few statements as it can.
func insert[Row any](ctx context.Context, tx *sqlx.Tx, table string, rows []Row) error {
	return writeRows(ctx, tx, "INSERT INTO "+table, rows)
}

// replace adds rows, or overwrites the rows that have the same primary key. It is for tables with no other index,
// in which InnoDB changes such a row in place.
func replace[Row any](ctx context.Context, tx *sqlx.Tx, table string, rows []Row) error {
	return writeRows(ctx, tx, "REPLACE INTO "+table, rows)
}

func writeRows[Row any](ctx context.Context, tx *sqlx.Tx, start string, rows []Row) error {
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
			repeat(placeholders(len(fields)), ",", len(chunk))
		if _, err := tx.ExecContext(ctx, query, args...); err != nil {
			return err
		}
	}
	return nil
}

// fieldsToWrite leaves out the binary columns that are NULL in every row, so that they cost nothing.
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

// deleteRows deletes those of a sale's rows in a table that have any of these values in a column.
func (b *saleBatch) deleteRows(ctx context.Context, table, column string, values arguments) error {
	for chunk := range slices.Chunk(values, maxRows) {
		query := `DELETE FROM ` + table + ` WHERE sale_id = ? AND ` + column + ` IN ` + placeholders(len(chunk))
		if _, err := b.tx.ExecContext(ctx, query, append(arguments{b.sale.id}, chunk...)...); err != nil {
			return err
		}
	}
	return nil
}

// updateSpec says which columns to set in a sale's rows of one table.
type updateSpec struct {
	table   string
	saleID  int64  // 0 if the key alone tells the table's rows apart
	key     string // the column that tells the sale's rows apart
	columns []string
}

// update gives each row its own values, with as few statements as it can.
func update[Row any](ctx context.Context, tx *sqlx.Tx, spec updateSpec, rows []Row) error {
	const maxCases = 250 // each row walks each CASE, so the work grows with the square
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

// changedColumns returns the columns in which any of the rows differs from its earlier state.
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

// rowKey is the two parts of a row's primary key.
type rowKey[First comparable] struct {
	first  First
	second string
}

// keyConditions yields conditions, with their arguments, which together match the rows that have these keys. Pairs with
// the same first part should be next to each other.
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

// distinct sorts the list and drops its repeats.
func distinct[T ~string](list []T) []T {
	slices.Sort(list)
	return slices.Compact(list)
}
