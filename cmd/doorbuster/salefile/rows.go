package salefile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"doorbuster/internal/money"
	"doorbuster/internal/wire"
)

var (
	keptAsText = regexp.MustCompile(`^="(.*)"$`) // how some programs keep a spreadsheet from dropping zeros
	totalLabel = regexp.MustCompile(`(?i)^((grand |sub-?)?totale?s?|sum|summe|gesamt|totaal|合計):?$`)
	scientific = regexp.MustCompile(`^\d([.,]\d+)?E\+\d+$`)
	afterComma = regexp.MustCompile(`^\d{2,3}$`)
)

// addRows makes an item of each row, unless it is a total or has been garbled.
func (r *reader) addRows(t table) {
	itemsBefore := len(r.Sale.Items)
	for _, row := range t.rows {
		if !r.checkRoom(row.line) {
			return
		}
		r.addRow(t, row, r.Sale.Items[itemsBefore:])
	}
	if len(r.Sale.Items) == itemsBefore && len(r.Faults) == 0 {
		r.fault(t.header.line, "there are no items below the headings")
	}
}

func (r *reader) addRow(t table, row row, itemsAbove []wire.NewItem) {
	f := r.fieldsOf(t, row)
	sku := f.text("sku", optional)
	switch {
	case totalLabel.MatchString(row.firstText()) && addsUp(f, itemsAbove):
		r.Notes = append(r.Notes, fmt.Sprintf("%s: the total in line %d is left out", r.file, row.line))
	case totalLabel.MatchString(sku):
		f.fault("sku", "looks like a row of totals, but its stock is not the sum of those above; remove the row")
	case t.splitsPrice(row):
		r.fault(row.line, "it has more cells than other rows, as if its price had a comma; "+
			"put quotes around that, or write it with a point")
	case f.has("currency") && !money.Names(f.text("currency", optional), r.Sale.Currency):
		f.fault("currency", "is not the sale's, "+r.Sale.Currency)
	case t.overflows(row):
		r.fault(row.line, "it has more cells than there are headings; "+
			"put quotes around a value with %q in it", t.separator)
	case t.hasOpenQuote(row):
		r.fault(row.line, "a quote is not closed, and takes in the lines below")
	case scientific.MatchString(sku):
		f.fault("sku", "is a number that a spreadsheet has cut short; format the column as text, and enter it again")
	default:
		r.addItem(f)
	}
}

func (r *reader) fieldsOf(t table, row row) *fields {
	f := &fields{
		reader:  r,
		line:    row.line,
		cells:   map[string]cell{},
		numbers: money.Reader{DecimalComma: t.separator == ';'},
	}
	for i := range min(len(t.names), len(row.cells)) {
		text := keptAsText.ReplaceAllString(row.cells[i], "$1")
		f.cells[t.names[i]] = cell{text: text, line: row.line}
	}
	return f
}

// addsUp reports whether a row's stock, if it has one, is that of the items together.
func addsUp(f *fields, items []wire.NewItem) bool {
	if !f.has("stock") {
		return true
	}
	var sum int64
	for _, item := range items {
		sum += item.Stock
	}
	stated, _ := f.numbers.Count(f.text("stock", optional)) // 0 if it is no number
	return stated == sum
}

// splitsPrice reports whether a bare 19,99 or 1,299 may have become two cells.
func (t table) splitsPrice(r row) bool {
	if t.separator != ',' || len(r.cells) <= t.narrowest {
		return false
	}
	price := slices.Index(t.names, "price")
	if price < 0 || price+1 >= len(r.cells) {
		return false
	}
	return !strings.ContainsAny(r.cells[price], ".,") && afterComma.MatchString(r.cells[price+1])
}

// overflows reports whether a row has anything past the last heading.
func (t table) overflows(r row) bool {
	headed := len(t.header.cells)
	for t.header.cells[headed-1] == "" {
		headed--
	}
	beyond := r.cells[min(headed, len(r.cells)):]
	return cmp.Or(beyond...) != ""
}

// hasOpenQuote reports whether a cell has a line break and a whole row's separators in it.
func (t table) hasOpenQuote(r row) bool {
	return slices.ContainsFunc(r.cells, func(text string) bool {
		separators := strings.Count(text, string(t.separator))
		return strings.Contains(text, "\n") && separators >= len(t.names)-1
	})
}
