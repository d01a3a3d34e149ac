package salefile

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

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
	headings := t.requiredHeadings()
	for _, row := range t.rows {
		if t.isSecondHeader(row, headings) {
			r.fault(row.line, "this row contains headings that differ from the headings in line %d; "+
				"give all rows the same columns in the same order, and remove this row", t.header.line)
			break
		}
		if !r.addRow(t, row, r.Sale.Items[itemsBefore:]) || r.hasTooManyFaults() {
			break
		}
	}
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
	if t.sheet != nil && !r.checkSheetRow(t, row, f) {
		return true
	}
	zeroBackorders(f)
	offerProblem := t.offer.fallBackToRegular(t, row, f)
	t.variants.completeName(row, f)
	if t.export.adapt != nil {
		t.export.adapt(t, row, f)
	}
	sku := f.text("sku", optional)
	missing := missingField(f)
	wordy := fieldWithoutNumber(f)

	switch {
	case hasTotalLabel(f, row) && isTotalOf(f, itemsAbove):
		r.noteRow(row.line, "skipped, because the row contains totals")
	case totalLabel.MatchString(sku):
		f.fault("sku", "suggests that this row contains totals and is not an item; the row cannot be skipped "+
			"automatically, because its stock is not the sum of the stocks above it; remove the row")
	case offerProblem != "" && sku != "" && f.has("stock"):
		r.fault(row.line, "%s", offerProblem)
	case missing != "" && r.items.SkipIncomplete:
		r.noteRow(row.line, "skipped, because the row has no "+missing)
	case missing != "":
		r.fault(row.line, "%s is missing; fill it in, or skip incomplete rows with --skip-incomplete", missing)
	case wordy != "" && r.items.SkipIncomplete:
		r.noteRow(row.line, "skipped, because the row's "+wordy+" is not a number")
	case wordy != "":
		f.fault(wordy, "is not a number; enter a number, or skip such rows with --skip-incomplete")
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
		if f.cells["price"].hasLocalCurrency {
			r.noteRow(row.line, "the price has a format whose currency symbol depends on the computer's region; "+
				"the price is read as "+r.Sale.Currency+", so check that this is the right currency")
		}
		r.addItem(f)
	}
	return true
}

func (r *reader) fieldsOf(t *table, row row) *fields {
	f := &fields{
		reader:   r,
		line:     row.line,
		cells:    map[string]cell{},
		metadata: t.metadataOf(row),
		numbers:  money.Reader{DecimalComma: t.separator == ';'},
	}
	for field, c := range t.columns {
		f.cells[field] = t.cellAt(row, field, c.index)
	}
	return f
}

// cellAt returns the value that the row has for a field, which is read from the column at index.
func (t *table) cellAt(r row, field string, index int) cell {
	value := cell{text: r.cell(index)}
	if t.sheet != nil {
		value = t.sheetCell(r, field, index)
	}
	value.text = keptAsText.ReplaceAllString(value.text, "$1$2")
	value.line = r.line
	return value
}

// fieldWithoutNumber returns the name of the first required field that contains a word instead of a number, such as
// the stock "Unlimited" or the price "On request". It returns "" if there is no such field.
func fieldWithoutNumber(f *fields) string {
	for _, field := range []string{"price", "price_minor", "stock"} {
		text := f.text(field, optional)
		if text != "" && !strings.ContainsFunc(text, unicode.IsDigit) || formulaError.MatchString(text) {
			return field
		}
	}
	return ""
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

// hasTotalLabel reports whether the row has a word such as "Total" instead of a SKU.
func hasTotalLabel(f *fields, r row) bool {
	sku := f.text("sku", optional)
	return totalLabel.MatchString(sku) || sku == "" && totalLabel.MatchString(r.firstText())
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
	stated, _ := f.numberReader("stock").Count(f.text("stock", optional)) // the result is 0 if the cell is not a number
	return stated == sum-f.reader.backorderedUnits
}
