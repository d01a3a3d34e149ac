package salefile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

var errNoHeader = fmt.Errorf("no row has the headings sku, price and stock; "+
	"add these headings, or choose the column for each field with an option such as %s", flagFor("sku", "HEADING"))

// A table is a parsed CSV file or one sheet of a workbook, with the mapping from item fields to columns.
type table struct {
	separator rune   // the separator of a CSV file
	sheet     *sheet // nil for a CSV file

	titles         []row // the rows above the header
	header         row
	hasSKUAndPrice bool // whether the header has both a SKU heading and a price heading
	knownFields    int  // the number of item fields for which the header has a heading

	rows     []row
	minCells int // the number of cells in the shortest row below the header
	export   shopExport
	indexes  map[string]int    // maps each heading, in snake case, to the column's index
	columns  map[string]column // maps the name of each item field to the field's column
	metadata map[string]column // maps each key of the items' metadata to the key's column
	offer    offerColumns
	variants variantColumns
}

// readTable reads the rows below the table's header, and adds these rows to the sale as items.
func (r *reader) readTable(t *table, source rowSource) error {
	if err := t.readRows(source); err != nil {
		return err
	}
	t.indexes = map[string]int{}
	for i, heading := range slices.Backward(t.header.cells()) {
		t.indexes[keyOf(heading)] = i
	}
	t.export = exportOf(t)
	t.export.markSkippedRows(t)
	if r.assignColumns(t) {
		r.addRows(t)
	}
	return nil
}

// findHeader returns a table that has a header but no rows yet. The header is the first row that has both a SKU heading
// and a price heading. If no row has both, findHeader picks the row with the highest number of known headings. The
// error message can then say which columns are missing. The table is nil if no row has a known heading.
//
// If a row cannot be read, findHeader returns the error together with the best table that it has found so far.
func (r *reader) findHeader(source rowSource) (*table, error) {
	var best *table
	var titles []row
	titleBytes := 0
	for candidate, err := range source {
		if err != nil {
			return best, err
		}
		named := r.fieldsInHeader(candidate)
		_, hasPrice := named["price"]
		t := &table{
			titles:         titles,
			header:         candidate,
			hasSKUAndPrice: named["sku"] && hasPrice,
			knownFields:    len(named),
		}
		if t.knownFields > 0 && t.hasBetterHeaderThan(best) {
			best = t
		}
		titles = append(titles, candidate)
		titleBytes += len(candidate.text)
		if t.hasSKUAndPrice || len(titles) > maxTitles || titleBytes > maxTitleBytes {
			break
		}
	}
	return best, nil
}

// hasBetterHeaderThan reports whether t is more likely to contain items than the other table, which may be nil.
func (t *table) hasBetterHeaderThan(other *table) bool {
	return other == nil || !other.hasSKUAndPrice && (t.hasSKUAndPrice || t.knownFields > other.knownFields)
}

// fieldsInHeader treats the row's cells as headings, and returns the matching item fields. The map's value is true if
// the match is certain, and false if a heading only resembles the field's name.
func (r *reader) fieldsInHeader(header row) map[string]bool {
	named := map[string]bool{}
	for _, heading := range header.cells() {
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

// readRows reads the rows below the header into t, and skips rows that repeat the header.
func (t *table) readRows(source rowSource) error {
	cells, textBytes := 0, 0
	for next, err := range source {
		if err != nil {
			return err
		}
		if next.line <= t.header.line || next.hasSameCells(t.header) {
			continue
		}
		cells += next.usedWidth()
		textBytes += len(next.text)
		switch {
		case len(t.rows) == maxRows:
			return errorAt(next.line, errTooManyRows)
		case cells > maxCells:
			return errorAt(next.line, errTooManyCells)
		case textBytes > maxItemsFile:
			return errorAt(next.line, errTooMuchText)
		}
		t.rows = append(t.rows, next)
		t.minCells = min(cmp.Or(t.minCells, next.width), next.width)
	}
	return nil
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
	return t.readsAsData(c) || hasName && name.index == c.index || t.variants.uses(c) ||
		t.offer.uses(c) || metadataHeading.MatchString(c.heading)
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
