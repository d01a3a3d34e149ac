package salefile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"doorbuster/internal/money"
)

// column is a table's column, with what its heading and its cells say of it.
type column struct {
	meaning
	index   int
	heading string
	filled  bool
}

// amountPattern matches a number with perhaps a sign beside it, and no date or sentence.
var amountPattern = regexp.MustCompile(`^\D{0,5}\d[\d.,'’\pZ]*\D{0,6}$`)

// describeColumns looks only at the rows that are to become items.
func (r *reader) describeColumns(t *table) []column {
	columns := make([]column, len(t.header.cells))
	for i, heading := range t.header.cells {
		values := t.valuesUnder(i)
		m := meaningOf(heading, r.Sale.Currency)
		isNumeric := m.field == "price" || m.field == "stock" || m.field == "limit_per_buyer"
		switch {
		case m.certain:
		case t.export.ignoresColumn(heading):
			m = meaning{}
		case r.areForeignCodes(values) && !otherPrice.MatchString(keyOf(heading)):
			m = meaning{field: "currency"}
		case isNumeric && !slices.ContainsFunc(values, amountPattern.MatchString):
			m = meaning{}
		}
		columns[i] = column{meaning: m, index: i, heading: heading, filled: len(values) > 0}
	}
	return columns
}

// areForeignCodes reports whether all values are codes of currencies, and not all the sale's.
func (r *reader) areForeignCodes(values []string) bool {
	foreign := false
	for _, value := range values {
		if _, isCode := money.Decimals(value); !isCode {
			return false
		}
		foreign = foreign || value != r.Sale.Currency
	}
	return foreign
}

// assignColumns gives each field its column, and reports whether that went without a fault.
func (r *reader) assignColumns(t *table) bool {
	faultsBefore := len(r.Faults)
	columns := r.describeColumns(t)
	t.columns = map[string]column{}
	for _, field := range columnFields() {
		if heading := r.items.Columns[field]; heading != "" {
			r.assignChosen(t, field, heading, columns)
		}
	}
	unchosen := slices.DeleteFunc(slices.Clone(columns), t.readsAsData)
	for _, field := range columnFields() {
		if !r.items.Columns.decides(field) {
			r.assignByHeading(t, field, unchosen)
		}
	}
	r.checkPriceColumn(t)
	if len(r.Faults) > faultsBefore {
		return false
	}
	r.noteColumns(t, columns)
	return true
}

func (r *reader) assignChosen(t *table, field, heading string, columns []column) {
	matches := filter(columns, func(c column) bool { return c.heading == heading })
	if len(matches) == 0 {
		matches = filter(columns, func(c column) bool { return sameHeading(c.heading, heading) })
	}
	switch {
	case len(matches) == 0:
		r.fault(t.header.line, "%s names no column; the headings are %s",
			flagFor(field, heading), quotedHeadings(columns))
	case len(matches) > 1:
		r.fault(t.header.line, "two columns are called %.80q; rename one", heading)
	case field != "name" && t.readsAsData(matches[0]):
		r.fault(t.header.line, "--column gives %.80q to two fields", heading)
	default:
		t.columns[field] = matches[0]
	}
}

func sameHeading(a, b string) bool { return fieldName(a) == fieldName(b) }

// assignByHeading goes by the headings, and refuses to pick where a wrong pick would cost money.
func (r *reader) assignByHeading(t *table, field string, columns []column) {
	candidates := filter(columns, func(c column) bool { return c.field == field })
	filled := filter(candidates, func(c column) bool { return c.filled })
	certain := filter(candidates, func(c column) bool { return c.certain })
	if field == "sku" || field == "name" {
		filled = r.bestHeadings(field, filled)
	}
	hasMinorPrice := slices.ContainsFunc(columns, func(c column) bool { return c.field == "price_minor" })

	switch {
	case len(filled) == 1 && filled[0].certain:
		t.columns[field] = filled[0]
	case len(filled) > 0:
		r.faultAmbiguous(t, field, filled)
	case len(certain) > 0:
		t.columns[field] = certain[0] // it is empty, which each row will say if that matters
	case field == "price" && hasMinorPrice:
	case isRequired(field):
		r.fault(t.header.line, "there is no column %s; add one, or name it with %s%s",
			field, flagFor(field, "HEADING"), t.export.missingColumnHint(field))
	}
}

// bestHeadings keeps the columns whose heading comes first among the field's known ones.
// If none is known, it keeps them all.
func (r *reader) bestHeadings(field string, columns []column) []column {
	for rank := range knownHeadings(field) {
		best := filter(columns, func(c column) bool { return rankOf(c.heading, field, r.Sale.Currency) == rank })
		if len(best) > 0 {
			return best
		}
	}
	return columns
}

// faultAmbiguous names the columns that could be a field, and the flag for each.
func (r *reader) faultAmbiguous(t *table, field string, columns []column) {
	var flags []string
	for _, c := range columns {
		flag := flagFor(field, c.heading)
		if field == "price" && minorUnit.MatchString(keyOf(c.heading)) {
			flag = flagFor("price_minor", c.heading)
		}
		if slices.Contains(flags, flag) {
			r.fault(t.header.line, "two columns are called %.80q; rename one", c.heading)
			return
		}
		flags = append(flags, flag)
	}
	if !isRequired(field) {
		flags = append(flags, flagFor(field, "")+" for none")
	}
	problem := fmt.Sprintf("more than one column could be the %s", field)
	if len(columns) == 1 {
		problem = fmt.Sprintf("there is no filled column %s, but %.80q could be it", field, columns[0].heading)
	}
	r.fault(t.header.line, "%s; settle it with %s", problem, strings.Join(flags, " or "))
}

// checkPriceColumn holds the price's heading, and the title above it, against the sale's currency.
func (r *reader) checkPriceColumn(t *table) {
	price := t.columns["price"]
	minor := t.columns["price_minor"]
	hasBoth := func(row row) bool { return row.cell(price.index) != "" && row.cell(minor.index) != "" }
	if price.filled && minor.filled && slices.ContainsFunc(t.rows, hasBoth) {
		r.faultAmbiguous(t, "price", []column{price, minor})
	}
	if minorUnit.MatchString(keyOf(price.heading)) {
		r.fault(t.header.line, "%.80q is in the minor unit; read it with %s",
			price.heading, flagFor("price_minor", price.heading))
	}
	if r.Sale.Currency == "" {
		return // the sale has a fault already
	}
	for _, heading := range []string{price.heading, minor.heading} {
		if money.MentionsOtherCurrency(splitCamelCase(heading), r.Sale.Currency) {
			r.fault(t.header.line, "%.80q does not say %s, which is the sale's currency", heading, r.Sale.Currency)
		}
	}
	if t.columns["currency"].filled || r.items.Columns.has("currency") {
		return
	}
	for _, title := range t.titles {
		if money.MentionsOtherCurrency(strings.Join(title.cells, " "), r.Sale.Currency) {
			r.fault(title.line, "it names another currency than the sale's; if the prices are in %s, say so with %s",
				r.Sale.Currency, flagFor("currency", ""))
		}
	}
}

// noteColumns says what is left out, or for an export, which has dozens of columns, what is read.
func (r *reader) noteColumns(t *table, columns []column) {
	if t.export.system != "" {
		read := quotedHeadings(filter(columns, t.reads))
		r.note("it is an export of %s; the items come from the columns %s", t.export.system, read)
		return
	}
	for _, c := range columns {
		if c.filled && !t.reads(c) {
			r.note("the column %.80q is left out", c.heading)
		}
	}
}

func quotedHeadings(columns []column) string {
	quoted := make([]string, len(columns))
	for i, c := range columns {
		quoted[i] = fmt.Sprintf("%.80q", c.heading)
	}
	return strings.Join(quoted, ", ")
}

func filter(columns []column, keep func(column) bool) []column {
	return slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return !keep(c) })
}
