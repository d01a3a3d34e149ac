package salefile

import (
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"

	"doorbuster/sale"
)

type row struct {
	cells []string
	line  int
}

// firstText returns the first cell that is not empty, or "".
func (r row) firstText() string { return cmp.Or(r.cells...) }

// table is a CSV file's rows, with what its header says of them.
type table struct {
	separator rune
	header    row
	names     []string // of the field in each column
	rows      []row
	narrowest int // the fewest cells that any row has
}

// readTable reads the rows below the header, which is the first row that names
// a SKU and a price. The separator is the one under which there is such a row.
func (r *reader) readTable(text string) {
	for _, separator := range ",;\t|" {
		source := newCSVReader(text, separator)
		header, found := r.findHeader(source)
		if !found {
			continue
		}
		t := table{separator: separator, header: header, names: columnNames(header.cells)}
		if r.checkHeader(header, t.names) {
			r.readRows(source, &t)
			r.addRows(t)
		}
		return
	}
	r.fault(0, "no row has the headings sku, price and stock")
}

func newCSVReader(text string, separator rune) *csv.Reader {
	source := csv.NewReader(strings.NewReader(text))
	source.Comma = separator
	source.FieldsPerRecord = -1 // rows may differ in length
	source.LazyQuotes = true
	source.TrimLeadingSpace = separator != '\t' // or it would swallow the tab after an empty cell
	return source
}

func (r *reader) findHeader(source *csv.Reader) (row, bool) {
	for {
		candidate, ok := r.nextRow(source)
		if !ok {
			return row{}, false
		}
		if isHeader(columnNames(candidate.cells)) {
			return candidate, true
		}
	}
}

// readRows reads the rows below the header, but not its repeats. It stops well past
// the most items that a sale may have, since some rows are totals or faulty.
func (r *reader) readRows(source *csv.Reader, t *table) {
	t.narrowest = len(t.header.cells)
	for {
		next, ok := r.nextRow(source)
		if !ok || len(t.rows) > 2*sale.MaxItems {
			return
		}
		if !slices.Equal(next.cells, t.header.cells) {
			t.rows = append(t.rows, next)
			t.narrowest = min(t.narrowest, len(next.cells))
		}
	}
}

// nextRow returns the next row that has anything in it.
func (r *reader) nextRow(source *csv.Reader) (row, bool) {
	for {
		cells, err := source.Read()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				r.fault(0, "%v", err)
			}
			return row{}, false
		}
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		line, _ := source.FieldPos(0)
		next := row{cells: cells, line: line}
		if next.firstText() != "" {
			return next, true
		}
	}
}
