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
	// keptAsText matches the notations ="007" and '007. Programs use these notations to stop a spreadsheet from
	// removing the leading zeros.
	keptAsText   = regexp.MustCompile(`^="(.*)"$|^'(\d+)$`)
	totalLabel   = regexp.MustCompile(`(?i)^((grand |sub-?)?totale?s?|sum|summe|gesamt|totaal|合計):?$`)
	scientific   = regexp.MustCompile(`^\d([.,]\d+)?[Ee]\+\d+$`)
	formulaError = regexp.MustCompile(`^#(N/A|NV|[A-Z/0]+[!?])$`)
)

// addRows adds an item for each row of the table, except for rows that are skipped or invalid.
func (r *reader) addRows(t *table) {
	itemsBefore := len(r.Sale.Items)
	for _, row := range t.rows {
		if !r.addRow(t, row, r.Sale.Items[itemsBefore:]) {
			break
		}
	}
	r.flushRowNotes()
	if len(r.Sale.Items) == itemsBefore && len(r.Faults) == 0 {
		r.fault(t.header.line, "the file has no items below the row of headings")
	}
}

// addRow does one of three things: it adds the row as an item, skips the row with a note, or reports an error. The
// result is false only if the sale has reached the maximum number of items.
func (r *reader) addRow(t *table, row row, itemsAbove []wire.NewItem) bool {
	if problem := t.misalignment(row); problem != "" {
		r.fault(row.line, "%s", problem)
		return true
	}
	if row.skipReason != "" {
		r.noteRow(row.line, "skipped, because "+row.skipReason)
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
		r.noteRow(row.line, "skipped, because the row contains totals")
	case totalLabel.MatchString(sku):
		f.fault("sku", "suggests that this row contains totals and is not an item; the row cannot be skipped "+
			"automatically, because its stock is not the sum of the stocks above it; remove the row")
	case missing != "" && r.items.SkipIncomplete:
		r.noteRow(row.line, "skipped, because the row has no "+missing)
	case missing != "":
		r.fault(row.line, "%s is missing; fill it in, or skip incomplete rows with --skip-incomplete", missing)
	case r.Sale.Currency != "" && f.has("currency") &&
		!money.IsCodeOrSymbol(f.text("currency", optional), r.Sale.Currency):
		heading := t.columns["currency"].heading
		f.fault("currency", fmt.Sprintf("in the column %.80q is not the sale's currency; the sale uses the currency %s",
			heading, r.Sale.Currency))
	case scientific.MatchString(sku):
		f.fault("sku", "is in scientific notation, so a spreadsheet has probably removed some of its digits; "+
			"format the column as text, and enter the SKU again")
	case formulaError.MatchString(sku):
		f.fault("sku", "is an error value from a spreadsheet formula; enter the real SKU")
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

// missingField returns the name of the first required field that the row lacks, or "" if the row is complete.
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

// isTotalOf reports whether the row could be a spreadsheet's "Total" row for the given items. In a "Total" row, the
// stock cell is empty or equals the sum of the items' stocks.
func isTotalOf(f *fields, items []wire.NewItem) bool {
	if !f.has("stock") {
		return true
	}
	var sum int64
	for _, item := range items {
		sum += item.Stock
	}
	stated, _ := f.numbers.Count(f.text("stock", optional)) // the result is 0 if the cell is not a number
	return stated == sum-f.reader.backorderedUnits
}

// rowNote is a message for the user, with the line numbers of all affected rows.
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

// flushRowNotes adds the collected messages about rows to the result. Each message appears once, with the line numbers
// of up to 20 affected rows.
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
