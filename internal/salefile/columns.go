package salefile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/width"

	"doorbuster/internal/money"
)

// Type "column" describes one column of a table. It also says which field of an item, such as "price", the column
// seems to contain.
type column struct {
	meaning
	index   int
	heading string
	filled  bool // whether any item row has a value in this column
}

// amountPattern matches a number with an optional currency symbol. The pattern does not match sentences, or dates such
// as 2027-03-01.
var amountPattern = regexp.MustCompile(`^\D{0,5}\d[\d.,'’\pZ]*\D{0,6}$`)

// describeColumns guesses which item field each column contains, from the column's heading and values. Values in
// skipped rows are ignored.
func (r *reader) describeColumns(t *table) []column {
	columns := make([]column, t.header.usedWidth())
	for i, values := range r.summariseColumns(t) {
		heading := t.header.cell(i)
		m := meaningOf(heading, r.Sale.Currency)
		isNumeric := m.field == "price" || m.field == "stock" || m.field == "limit_per_buyer"
		switch {
		case m.certain:
		case t.export.ignoresColumn(heading):
			m = meaning{}
		case values.hasForeignCode && !values.hasOtherThanCodes && !otherPrice.MatchString(keyOf(heading)):
			m = meaning{field: "currency"}
		case isNumeric && !values.hasAmount:
			m = meaning{}
		}
		columns[i] = column{meaning: m, index: i, heading: heading, filled: values.filled}
	}
	r.markRegularPrice(columns)
	return columns
}

// markRegularPrice decides what a column "Regular price" means. On its own, that column contains the selling price. If
// another column contains the selling price, that column contains the item's price outside the sale.
func (r *reader) markRegularPrice(columns []column) {
	isRegular := func(c column) bool { return c.field == "price" && r.priceKey(c) == "regular_price" }
	isSellingPrice := func(c column) bool {
		return c.certain && c.filled && !isRegular(c) && (c.field == "price" || c.field == "price_minor")
	}
	if !r.items.Columns.decides("price") && !slices.ContainsFunc(columns, isSellingPrice) {
		return
	}
	for i, c := range columns {
		if isRegular(c) {
			columns[i].field = "regular_price"
		}
	}
}

// columnSummary says which kinds of values a column contains.
type columnSummary struct {
	filled            bool
	hasAmount         bool
	hasForeignCode    bool // a value is the code of a currency other than the sale's currency
	hasOtherThanCodes bool // a value is not a currency code
}

// summariseColumns returns a summary for each column up to the last heading. It ignores skipped rows.
func (r *reader) summariseColumns(t *table) []columnSummary {
	summaries := make([]columnSummary, t.header.usedWidth())
	for _, row := range t.rows {
		for i := range min(row.usedWidth(), len(summaries)) {
			value := row.cell(i)
			if value == "" || row.skipReason != "" {
				continue
			}
			s := &summaries[i]
			s.filled = true
			s.hasAmount = s.hasAmount || value == unsavedFormula || amountPattern.MatchString(width.Fold.String(value))
			if !s.hasOtherThanCodes {
				_, isCode := money.Decimals(value)
				s.hasOtherThanCodes = !isCode
				s.hasForeignCode = s.hasForeignCode || value != r.Sale.Currency
			}
		}
	}
	return summaries
}

// assignColumns decides which column each field is read from. It returns false if it reported a fault (an error in the
// file).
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
	t.metadata = r.findMetadataColumns(t, columns)
	r.checkPriceColumn(t)
	if len(r.Faults) > faultsBefore {
		return false
	}
	t.offer = r.findOfferColumns(t, columns)
	t.variants = r.findVariantColumns(t, columns)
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
		r.fault(t.header.line, "%s does not match any column; the file's headings are %s",
			flagFor(field, heading), quotedHeadings(columns))
	case len(matches) > 1:
		r.fault(t.header.line, "two columns have the heading %.80q; rename one of them", heading)
	case field != "name" && t.readsAsData(matches[0]):
		r.fault(t.header.line, "the column %.80q is chosen for two fields; choose a different column for each", heading)
	default:
		t.columns[field] = matches[0]
	}
}

func sameHeading(a, b string) bool { return fieldName(a) == fieldName(b) }

// assignByHeading finds the field's column from the headings. If the choice is not certain, assignByHeading reports an
// error. It never guesses, because a wrong price or stock would cost the shop money.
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
		// This column is empty. If the field is required, the missing value is reported later, for each row.
		t.columns[field] = certain[0]
	case field == "price" && hasMinorPrice:
	case isRequired(field):
		r.fault(t.header.line, "the file has no %s column; add one, or choose an existing column with %s%s",
			field, flagFor(field, "HEADING"), t.export.missingColumnHint(field))
	}
}

// bestHeadings chooses among several columns that could all contain one field, such as "sku". [knownHeadings] lists
// that field's headings, best first. bestHeadings keeps only the columns with the best heading that is present. If no
// column has a listed heading, bestHeadings returns all the given columns.
func (r *reader) bestHeadings(field string, columns []column) []column {
	for rank := range knownHeadings(field) {
		best := filter(columns, func(c column) bool { return rankOf(c.heading, field, r.Sale.Currency) == rank })
		if len(best) > 0 {
			return best
		}
	}
	return columns
}

// faultAmbiguous reports an error because the field's column is uncertain. For each possible column, the message shows
// the --column flag that would select the column.
func (r *reader) faultAmbiguous(t *table, field string, columns []column) {
	var flags []string
	for _, c := range columns {
		flag := flagFor(field, c.heading)
		if field == "price" && minorUnit.MatchString(keyOf(c.heading)) {
			flag = flagFor("price_minor", c.heading)
		}
		if slices.Contains(flags, flag) {
			r.fault(t.header.line, "two columns have the heading %.80q; rename one of them", c.heading)
			return
		}
		flags = append(flags, flag)
	}
	if !isRequired(field) {
		flags = append(flags, flagFor(field, "")+" (to use no column)")
	}
	problem := fmt.Sprintf("more than one column could contain the field %s", field)
	if len(columns) == 1 {
		problem = fmt.Sprintf("the %s column is missing or empty, but its values may be in the column %.80q",
			field, columns[0].heading)
	}
	r.fault(t.header.line, "%s; choose the column with %s", problem, strings.Join(flags, " or "))
}

// checkPriceColumn reports an error in each of these cases:
//   - A row has values for both "price" and "price_minor".
//   - The heading of the column for "price" suggests minor units, such as cents.
//   - A price heading, or a title row above the headings, mentions a currency other than the sale's currency.
func (r *reader) checkPriceColumn(t *table) {
	price := t.columns["price"]
	minor := t.columns["price_minor"]
	hasBoth := func(row row) bool { return row.cell(price.index) != "" && row.cell(minor.index) != "" }
	if price.filled && minor.filled && slices.ContainsFunc(t.rows, hasBoth) {
		r.faultAmbiguous(t, "price", []column{price, minor})
	}
	if minorUnit.MatchString(keyOf(price.heading)) {
		r.fault(t.header.line, "the column %.80q seems to contain prices in minor units, such as cents; use %s",
			price.heading, flagFor("price_minor", price.heading))
	}
	if r.Sale.Currency == "" {
		return // the missing or invalid currency was already reported
	}
	for _, heading := range []string{price.heading, minor.heading, t.columns["regular_price"].heading} {
		if money.MentionsOtherCurrency(splitCamelCase(heading), r.Sale.Currency) {
			r.fault(t.header.line, "the heading %.80q mentions a currency other than %s, which is the sale's currency",
				heading, r.Sale.Currency)
		}
	}
	if t.columns["currency"].filled || r.items.Columns.has("currency") {
		return
	}
	for _, title := range t.titles {
		if money.MentionsOtherCurrency(strings.Join(title.cells(), " "), r.Sale.Currency) {
			r.fault(title.line, "this row mentions a currency that is not the sale's currency; "+
				"if the prices are in %s, confirm that with %s",
				r.Sale.Currency, flagFor("currency", ""))
		}
	}
}

// noteColumns adds a note for the user about each skipped column that has values. A file exported from a shop system
// has dozens of skipped columns. For such a file, noteColumns instead adds a single note that lists the used columns.
func (r *reader) noteColumns(t *table, columns []column) {
	if t.export.system != "" {
		read := quotedHeadings(filter(columns, t.reads))
		r.note("this is a %s export, so the items are read from the columns %s", t.export.system, read)
		return
	}
	for _, c := range columns {
		if c.filled && !t.reads(c) {
			r.note("the column %.80q is skipped", c.heading)
		}
	}
	hasSkipped := slices.ContainsFunc(columns, func(c column) bool { return c.filled && !t.reads(c) })
	if hasSkipped && !t.columns["name"].filled && !r.items.Columns.has("name") {
		r.note("no column is read as the name, so buyers see the SKUs; if a skipped column contains the names, use %s",
			flagFor("name", "HEADING"))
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
