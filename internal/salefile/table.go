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

var unit = regexp.MustCompile(`\s*[(\[](.*)[)\]]$`)

// columns returns the field under each heading, or "" if it is none of ours.
func columns(headings []string) []string {
	synonyms := map[string]string{
		"quantity": "stock", "qty": "stock", "title": "name", "product": "name", "product_name": "name",
		"unit_price": "price", "limit": "limit_per_buyer",
	}
	names := make([]string, len(headings))
	for i, heading := range headings {
		if name := fieldName(unit.ReplaceAllString(heading, "")); slices.Contains(strings.Fields(itemFields), name) {
			names[i] = name
		}
	}
	for i, heading := range headings { // a field's own name comes first
		if name := synonyms[fieldName(unit.ReplaceAllString(heading, ""))]; name != "" && !slices.Contains(names, name) {
			names[i] = name
		}
	}
	return names
}

func (r *reader) checkHeader(header row, names []string) bool {
	faults := len(r.Faults)
	for i, name := range names {
		heading := header.cells[i]
		switch stated := unit.FindStringSubmatch(heading); {
		case name == "" && strings.Contains(fieldName(heading), "limit"):
			r.fault(header.line, "%.80q looks like a limit, which would be left out; call it limit_per_buyer", heading)
		case name == "" && heading != "":
			r.Notes = append(r.Notes, fmt.Sprintf("%s: the column %.80q is left out", r.file, heading))
		case name != "" && slices.Index(names, name) < i:
			r.fault(header.line, "two columns are called %s", name)
		case name == "price" && stated != nil && r.Sale.Currency != "":
			if _, err := (money.Reader{}).Price("1 "+stated[1], r.Sale.Currency); err != nil {
				r.fault(header.line, "%.80q does not say %s, which is the sale's currency", heading, r.Sale.Currency)
			}
		}
	}
	if !slices.Contains(names, "stock") {
		r.fault(header.line, "there is no column stock")
	}
	return len(r.Faults) == faults
}

var (
	keptAsText = regexp.MustCompile(`^="(.*)"$`) // how some programs keep a spreadsheet from dropping zeros
	totalLabel = regexp.MustCompile(`(?i)^((grand |sub-?)?totale?s?|sum|summe|gesamt|totaal|合計):?$`)
	scientific = regexp.MustCompile(`^\d([.,]\d+)?E\+\d+$`)
)

func (r *reader) readRows(rows *csv.Reader, header row, names []string, numbers money.Reader) {
	before := len(r.Sale.Items)
	for row, ok := r.next(rows); ok; row, ok = r.next(rows) {
		if slices.Equal(row.cells, header.cells) {
			continue
		}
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
		case overflows(row, header, names, rows.Comma):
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

var twoDigits = regexp.MustCompile(`^\d\d$`)

// overflows reports whether a row runs past the headings. Empty cells there are
// harmless, unless a bare 19,99 may have pushed them out.
func overflows(r, header row, names []string, separator rune) bool {
	headed := len(header.cells)
	for header.cells[headed-1] == "" {
		headed--
	}
	if len(r.cells) <= headed {
		return false
	}
	price := slices.Index(names, "price")
	split := separator == ',' && len(r.cells) > len(header.cells) && price >= 0 &&
		!strings.ContainsAny(r.cells[price], ".,") && twoDigits.MatchString(r.cells[price+1])
	return split || cmp.Or(r.cells[headed:]...) != ""
}
