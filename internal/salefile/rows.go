package salefile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"doorbuster/internal/money"
	"doorbuster/internal/wire"
)

var (
	// keptAsText matches how programs keep a spreadsheet from dropping zeros: ="007" and '007.
	keptAsText   = regexp.MustCompile(`^="(.*)"$|^'(\d+)$`)
	totalLabel   = regexp.MustCompile(`(?i)^((grand |sub-?)?totale?s?|sum|summe|gesamt|totaal|合計):?$`)
	scientific   = regexp.MustCompile(`^\d([.,]\d+)?[Ee]\+\d+$`)
	formulaError = regexp.MustCompile(`^#(N/A|NV|[A-Z/0]+[!?])$`)
)

// addRows makes an item of each row, unless it is left out or has been garbled.
func (r *reader) addRows(t *table) {
	itemsBefore := len(r.Sale.Items)
	for _, row := range t.rows {
		if !r.addRow(t, row, r.Sale.Items[itemsBefore:]) {
			break
		}
	}
	r.flushRowNotes()
	if len(r.Sale.Items) == itemsBefore && len(r.Faults) == 0 {
		r.fault(t.header.line, "there are no items below the headings")
	}
}

// addRow reports whether the sale had room for the row.
func (r *reader) addRow(t *table, row row, itemsAbove []wire.NewItem) bool {
	if problem := t.misalignment(row); problem != "" {
		r.fault(row.line, "%s", problem)
		return true
	}
	if row.skipReason != "" {
		r.noteRow(row.line, "left out, as "+row.skipReason)
		return true
	}
	f := r.fieldsOf(t, row)
	if t.export.adapt != nil {
		t.export.adapt(t, row, f)
	}
	sku := f.text("sku", optional)
	isLabel := totalLabel.MatchString(sku) || sku == "" && totalLabel.MatchString(row.firstText())
	missing := missingField(f)

	switch {
	case isLabel && isTotalOf(f, itemsAbove):
		r.noteRow(row.line, "left out, as a total")
	case totalLabel.MatchString(sku):
		f.fault("sku", "looks like a row of totals, but its stock is not the sum of those above; remove the row")
	case missing != "" && r.items.SkipIncomplete:
		r.noteRow(row.line, "left out, for want of a "+missing)
	case missing != "":
		r.fault(row.line, "%s is missing; fill it in, or leave such rows out with --skip-incomplete", missing)
	case r.Sale.Currency != "" && f.has("currency") && !money.IsCodeOrSymbol(f.text("currency", optional), r.Sale.Currency):
		heading := t.columns["currency"].heading
		f.fault("currency", fmt.Sprintf("in the column %.80q is not the sale's, %s", heading, r.Sale.Currency))
	case scientific.MatchString(sku):
		f.fault("sku", "is a number that a spreadsheet has cut short; format the column as text, and enter it again")
	case formulaError.MatchString(sku):
		f.fault("sku", "is the error of a spreadsheet's formula")
	case !r.checkItemLimit(row.line):
		return false
	default:
		r.addItem(f)
	}
	return true
}

func (r *reader) fieldsOf(t *table, row row) *fields {
	f := &fields{
		reader:  r,
		line:    row.line,
		cells:   map[string]cell{},
		numbers: money.Reader{DecimalComma: t.separator == ';'},
	}
	for field, c := range t.columns {
		f.set(field, keptAsText.ReplaceAllString(row.cell(c.index), "$1$2"))
	}
	return f
}

// missingField returns the first field that an item needs and a row has not, or "".
func missingField(f *fields) string {
	switch {
	case !f.has("sku"):
		return "sku"
	case !f.has("price") && !f.has("price_minor"):
		return "price"
	case !f.has("stock"):
		return "stock"
	}
	return ""
}

// isTotalOf reports whether a row's stock, if it has one, is that of the items together.
func isTotalOf(f *fields, items []wire.NewItem) bool {
	if !f.has("stock") {
		return true
	}
	var sum int64
	for _, item := range items {
		sum += item.Stock
	}
	stated, _ := f.numbers.Count(f.text("stock", optional)) // 0 if it is no number
	return stated == sum-f.reader.backorderedUnits
}

// rowNote is one thing to say of any number of rows.
type rowNote struct {
	text  string
	lines []string
}

func (r *reader) noteRow(line int, text string) {
	for i := range r.rowNotes {
		if r.rowNotes[i].text == text {
			r.rowNotes[i].lines = append(r.rowNotes[i].lines, strconv.Itoa(line))
			return
		}
	}
	r.rowNotes = append(r.rowNotes, rowNote{text: text, lines: []string{strconv.Itoa(line)}})
}

// flushRowNotes makes one note of each remark.
func (r *reader) flushRowNotes() {
	const maxLines = 20
	for _, note := range r.rowNotes {
		count := len(note.lines)
		lines := strings.Join(note.lines[:min(count, maxLines)], ", ")
		switch {
		case count == 1:
			r.note("line %s: %s", lines, note.text)
		case count <= maxLines:
			r.note("lines %s: %s", lines, note.text)
		default:
			r.note("lines %s and %d more: %s", lines, count-maxLines, note.text)
		}
	}
}
