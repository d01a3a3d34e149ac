package salefile

import (
	"cmp"
	"slices"
	"strings"
)

const (
	separators = ",;\t|"
	maxTitles  = 100 // the maximum number of title rows above the header
	// maxRows is much higher than the maximum number of items, because a shop system's export also has rows for
	// pictures, parent products and translations.
	maxRows = 100_000
)

// A table is a parsed CSV file, with the mapping from item fields to columns.
type table struct {
	separator rune
	titles    []row // the rows above the header
	header    row
	rows      []row
	minCells  int // the number of cells in the shortest row below the header
	export    shopExport
	indexes   map[string]int    // maps each heading, in snake case, to the column's index
	columns   map[string]column // maps the name of each item field to the field's column
}

// readTable parses a CSV file, and adds the rows below its header to the sale as items.
func (r *reader) readTable(text string) {
	t, source := r.findHeader(text)
	if t == nil {
		r.fault(0, "no row has the headings sku, price and stock; "+
			"add these headings, or choose the column for each field with an option such as %s",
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

// findHeader detects the separator and the header row, by trying every supported separator. The header is the first row
// that has both a SKU heading and a price heading. If no row has both, findHeader picks the row with the highest number
// of known headings. The error message can then say which columns are missing.
//
// The returned table has no rows yet. The returned rowSource starts at the row after the header.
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

// fieldsInHeader treats the row's cells as headings, and returns the matching item fields. The map's value is true if
// the match is certain, and false if a heading only resembles the field's name.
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

// readRows reads the rows below the header into t, and skips rows that repeat the header. It returns false if it could
// not read the whole file.
func (r *reader) readRows(source *rowSource, t *table) bool {
	for next := range source.rows {
		if len(t.rows) == maxRows {
			r.fault(next.line, "a file can have at most %d rows; remove the rows that this sale does not need", maxRows)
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

// valuesUnder returns the non-empty cells of the column at index. It ignores skipped rows.
func (t *table) valuesUnder(index int) []string {
	var values []string
	for _, row := range t.rows {
		if row.skipReason == "" && row.cell(index) != "" {
			values = append(values, row.cell(index))
		}
	}
	return values
}

// The method "has" reports whether the table has at least one of these headings, which are given in snake case.
func (t *table) has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool {
		_, found := t.indexes[key]
		return found
	})
}

// The value method returns the row's cell under one of the given snake-case headings. It uses the first of these
// headings that the table has. The result is "" if the table has none of the headings.
func (t *table) value(r row, keys ...string) string {
	for _, key := range keys {
		if index, found := t.indexes[key]; found {
			return r.cell(index)
		}
	}
	return ""
}

// The method "reads" reports whether any item field is read from the column.
func (t *table) reads(c column) bool {
	name, hasName := t.columns["name"]
	return t.readsAsData(c) || hasName && name.index == c.index
}

// readsAsData reports whether the column is already used for a field other than "name". Callers use this check to avoid
// reading two fields from one column. "name" does not count, because it may share a column with another field.
func (t *table) readsAsData(c column) bool {
	for field, assigned := range t.columns {
		if field != "name" && assigned.index == c.index {
			return true
		}
	}
	return false
}
