package salefile

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"doorbuster/internal/money"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

type row struct {
	cells []string
	line  int
}

// readTable reads the rows below the header, which is the first row that names
// a SKU and a price. The separator is the one under which there is such a row.
func (r *reader) readTable(text string) {
	for _, separator := range ",;\t|" {
		rows := csv.NewReader(strings.NewReader(text))
		rows.Comma, rows.FieldsPerRecord, rows.LazyQuotes, rows.TrimLeadingSpace = separator, -1, true, separator != '\t'
		for header, ok := r.next(rows); ok; header, ok = r.next(rows) {
			names := columns(header.cells)
			if slices.Contains(names, "sku") && (slices.Contains(names, "price") || slices.Contains(names, "price_minor")) {
				if r.checkHeader(header, names) {
					r.readRows(rows, header, names, money.Reader{DecimalComma: separator == ';'})
				}
				return
			}
		}
	}
	r.fault(0, "no row has the headings sku, price and stock")
}

// next returns the next row that has anything in it.
func (r *reader) next(rows *csv.Reader) (row, bool) {
	for {
		cells, err := rows.Read()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				r.fault(0, "%v", err)
			}
			return row{}, false
		}
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		if line, _ := rows.FieldPos(0); cmp.Or(cells...) != "" {
			return row{cells, line}, true
		}
	}
}

var (
	keptAsText = regexp.MustCompile(`^="(.*)"$`) // how some programs keep a spreadsheet from dropping zeros
	totalLabel = regexp.MustCompile(`(?i)^((grand |sub-?)?totale?s?|sum|summe|gesamt|totaal|合計):?$`)
	scientific = regexp.MustCompile(`^\d([.,]\d+)?E\+\d+$`)
)

func (r *reader) readRows(rows *csv.Reader, header row, names []string, numbers money.Reader) {
	before := len(r.Sale.Items)
	var all []row
	narrowest := len(header.cells)
	for row, ok := r.next(rows); ok && len(all) <= 2*sale.MaxItems; row, ok = r.next(rows) {
		if !slices.Equal(row.cells, header.cells) {
			all, narrowest = append(all, row), min(narrowest, len(row.cells))
		}
	}
	for _, row := range all {
		if r.full(row.line) {
			return
		}
		f := &fields{reader: r, line: row.line, cells: map[string]cell{}, numbers: numbers}
		for i, text := range row.cells[:min(len(names), len(row.cells))] {
			f.cells[names[i]] = cell{keptAsText.ReplaceAllString(text, "$1"), row.line}
		}
		switch {
		case totalLabel.MatchString(cmp.Or(row.cells...)) && addsUp(f, r.Sale.Items[before:]):
			r.Notes = append(r.Notes, fmt.Sprintf("%s: the total in line %d is left out", r.file, row.line))
		case totalLabel.MatchString(f.cells["sku"].text):
			f.fault("sku", "looks like a row of totals, but its stock is not the sum of those above; remove the row")
		case rows.Comma == ',' && len(row.cells) > narrowest && splitsPrice(row, names):
			r.fault(row.line, "it has more cells than other rows, as if its price had a comma; put quotes around that, or write it with a point")
		case f.has("currency") && !money.Names(f.cells["currency"].text, r.Sale.Currency):
			f.fault("currency", "is not the sale's, "+r.Sale.Currency)
		case overflows(row, header):
			r.fault(row.line, "it has more cells than there are headings; put quotes around a value with %q in it", rows.Comma)
		case slices.ContainsFunc(row.cells, func(text string) bool {
			return strings.Contains(text, "\n") && strings.Count(text, string(rows.Comma)) >= len(names)-1
		}):
			r.fault(row.line, "a quote is not closed, and takes in the lines below")
		case scientific.MatchString(f.cells["sku"].text):
			f.fault("sku", "is a number that a spreadsheet has cut short; format the column as text, and enter it again")
		default:
			r.addItem(f)
		}
	}
	if len(r.Sale.Items) == before && len(r.Faults) == 0 {
		r.fault(header.line, "there are no items below the headings")
	}
}

// addsUp reports whether a row has no stock but that of the items together.
func addsUp(f *fields, items []wire.NewItem) bool {
	rest, _ := f.numbers.Count(f.cells["stock"].text)
	for _, item := range items {
		rest -= item.Stock
	}
	return !f.has("stock") || rest == 0
}

var afterComma = regexp.MustCompile(`^\d{2,3}$`)

// splitsPrice reports whether a bare 19,99 or 1,299 may have become two cells.
func splitsPrice(r row, names []string) bool {
	price := slices.Index(names, "price")
	return price >= 0 && price+1 < len(r.cells) && !strings.ContainsAny(r.cells[price], ".,") && afterComma.MatchString(r.cells[price+1])
}

// overflows reports whether a row has anything past the last heading.
func overflows(r, header row) bool {
	headed := len(header.cells)
	for header.cells[headed-1] == "" {
		headed--
	}
	return cmp.Or(r.cells[min(headed, len(r.cells)):]...) != ""
}
