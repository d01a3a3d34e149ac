package salefile

import (
	"cmp"
	"slices"
	"strings"
)

const (
	separators = ",;\t|"
	maxTitles  = 100     // rows above the header
	maxRows    = 100_000 // an export has more rows than items: pictures, parents, translations
)

// table is a CSV file's rows, with what its header says of them.
type table struct {
	separator rune
	titles    []row // above the header
	header    row
	rows      []row
	minCells  int // the fewest cells that a row below the header has
	export    shopExport
	indexes   map[string]int    // of the columns, by their heading's key
	columns   map[string]column // by field
}

// readTable makes items of the rows below the header.
func (r *reader) readTable(text string) {
	t, source := r.findHeader(text)
	if t == nil {
		r.fault(0, "no row has the headings sku, price and stock; add them, or name yours as in %s",
			flagFor("sku", "HEADING"))
		return
	}
	if !r.readRows(source, t) {
		return
	}
	t.indexes = map[string]int{}
	for i, heading := range slices.Backward(t.header.cells) {
		t.indexes[keyOf(heading)] = i
	}
	t.export = exportOf(t)
	t.export.markSkippedRows(t)
	if r.assignColumns(t) {
		r.addRows(t)
	}
}

// findHeader returns a table without its rows, and the source of those. The header is the
// first row that names a SKU and a price, under any separator. Failing that, it is the
// row that comes nearest, so that a fault can name what it lacks.
func (r *reader) findHeader(text string) (*table, *rowSource) {
	var bestMatch *table
	var maxFields int
	for _, separator := range separators {
		source := newRowSource(text, separator)
		var titles []row
		for candidate := range source.rows {
			t := &table{separator: separator, titles: titles, header: candidate}
			named := r.fieldsInHeader(candidate)
			_, hasPrice := named["price"]
			if named["sku"] && hasPrice {
				return t, source
			}
			if len(named) > maxFields {
				bestMatch = t
				maxFields = len(named)
			}
			titles = append(titles, candidate)
			if len(titles) > maxTitles {
				break
			}
		}
	}
	if bestMatch == nil {
		return nil, nil
	}
	source := newRowSource(text, bestMatch.separator)
	for skipped := range source.rows {
		if skipped.line == bestMatch.header.line {
			break
		}
	}
	return bestMatch, source
}

// fieldsInHeader returns the fields that a row would have as a header, and whether each is certain.
func (r *reader) fieldsInHeader(header row) map[string]bool {
	named := map[string]bool{}
	for _, heading := range header.cells {
		if heading == "" {
			continue
		}
		m := meaningOf(heading, r.Sale.Currency)
		for field, chosen := range r.items.Columns {
			if field != "name" && sameHeading(heading, chosen) {
				m = meaning{field: field, certain: true}
			}
		}
		if field := strings.TrimSuffix(m.field, "_minor"); field != "" {
			named[field] = named[field] || m.certain
		}
	}
	return named
}

// readRows reads the rows below the header, but not its repeats, and reports whether it got them all.
func (r *reader) readRows(source *rowSource, t *table) bool {
	for next := range source.rows {
		if len(t.rows) == maxRows {
			r.fault(next.line, "a file has at most %d rows; keep only those that are for this sale", maxRows)
			return false
		}
		if !slices.Equal(next.cells, t.header.cells) {
			t.rows = append(t.rows, next)
			t.minCells = min(cmp.Or(t.minCells, len(next.cells)), len(next.cells))
		}
	}
	if source.err != nil {
		r.fault(0, "%v", source.err)
	}
	return source.err == nil
}

// valuesUnder returns a column's cells that are not empty, from the rows that are not left out.
func (t *table) valuesUnder(index int) []string {
	var values []string
	for _, row := range t.rows {
		if row.skipReason == "" && row.cell(index) != "" {
			values = append(values, row.cell(index))
		}
	}
	return values
}

// has reports whether any of these is a heading's key.
func (t *table) has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool {
		_, found := t.indexes[key]
		return found
	})
}

// value returns a row's cell under the first of these headings that the table has, or "".
func (t *table) value(r row, keys ...string) string {
	for _, key := range keys {
		if index, found := t.indexes[key]; found {
			return r.cell(index)
		}
	}
	return ""
}

// reads reports whether some field is taken from a column.
func (t *table) reads(c column) bool {
	name, hasName := t.columns["name"]
	return t.readsAsData(c) || hasName && name.index == c.index
}

// readsAsData is [table.reads] without the name, which may share its column with another field.
func (t *table) readsAsData(c column) bool {
	for field, assigned := range t.columns {
		if field != "name" && assigned.index == c.index {
			return true
		}
	}
	return false
}
