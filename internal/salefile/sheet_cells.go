package salefile

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// sheetCell returns the value that a row of a sheet has for a field, which is read from the column at index.
//
// A price or a count is read from the stored number, because the cell's format may hide decimal places. A SKU is the
// stored number with the format's leading zeros. Other fields are read from the text that the cell shows.
func (t *table) sheetCell(r row, field string, index int) cell {
	r = t.rowWithValue(r, field, index)
	number, isNumber := t.sheet.numberAt(r.line, index)
	format := t.sheet.formatOf(number)
	isOrdinaryNumber := isNumber && !t.sheet.isUnsaved(number) && format.meaning == ""
	if isOrdinaryNumber && field == "sku" && math.Abs(number.value) < maxExact {
		return cell{text: format.padded(digitsOf(number.value))}
	}
	if !isOrdinaryNumber || !isNumericField(field) {
		return cell{text: r.cell(index)}
	}
	text := digitsOf(number.value)
	if isPriceField(field) {
		text = strings.TrimSpace(format.before + " " + text + " " + format.after)
	}
	return cell{text: text, isNumber: true, hasLocalCurrency: format.hasLocalCurrency}
}

func isPriceField(field string) bool { return field == "price" || field == "regular_price" }

func isNumericField(field string) bool {
	return isPriceField(strings.TrimSuffix(field, "_minor")) || field == "stock" || field == "limit_per_buyer"
}

// rowWithValue returns the row that contains the value for a cell of r. If the cell is merged with cells above it, the
// result is the top row of the merged cell. A SKU and a stock are never shared in this way. Giving the whole stock to
// each row would oversell the product.
func (t *table) rowWithValue(r row, field string, index int) row {
	top := t.sheet.topOf(r.line, index)
	if top == r.line || field == "sku" || field == "stock" {
		return r
	}
	i, found := slices.BinarySearchFunc(t.rows, top, func(r row, line int) int { return cmp.Compare(r.line, line) })
	if !found {
		return r
	}
	return t.rows[i]
}

// checkSheetRow adds the notes and the errors that only a row of a workbook can cause. It returns false if it reported
// an error.
func (r *reader) checkSheetRow(t *table, row row, f *fields) bool {
	if row.hidden {
		r.noteRow(row.line, "the row is hidden in the workbook, but it is read like the other rows")
	}
	if t.overflows(row) {
		r.noteRow(row.line, "the cells to the right of the last heading are skipped")
	}
	if !f.has("stock") && t.sheet.topOf(row.line, t.columns["stock"].index) != row.line {
		r.noteRow(row.line, "the stock cell is merged with the cell above it, but each item needs its own stock")
	}
	if hasTotalLabel(f, row) {
		// A row of totals is skipped, so the results of its formulas are not needed.
		maps.DeleteFunc(f.cells, func(_ string, c cell) bool { return c.text == unsavedFormula })
		return true
	}
	for _, field := range columnFields() {
		c, hasColumn := t.columns[field]
		if !hasColumn {
			continue
		}
		if problem := t.cellProblem(row, field, c); problem != "" {
			r.fault(row.line, "%s", problem)
			return false
		}
	}
	return true
}

// cellProblem returns an error message if a cell cannot be used for the field. Otherwise it returns "".
func (t *table) cellProblem(r row, field string, c column) string {
	r = t.rowWithValue(r, field, c.index)
	number, isNumber := t.sheet.numberAt(r.line, c.index)
	meaning := t.sheet.formatOf(number).meaning
	switch {
	case !isNumber:
	case t.sheet.isUnsaved(number):
		return fmt.Sprintf("the column %.80q contains a formula whose result is not saved in the file; open the "+
			"workbook in a spreadsheet program, calculate the formulas again, and save the workbook", c.heading)
	case meaning != "" && (field == "sku" || isNumericField(field)):
		return fmt.Sprintf("the column %.80q contains %.80q, which the workbook stores as %s; "+
			"change the cell's format, and enter the value again", c.heading, r.cell(c.index), meaning)
	case isPriceField(field) && t.sheet.formatOf(number).splitsDigits:
		return fmt.Sprintf("the column %.80q contains the number %s, but the cell's format puts text between the "+
			"digits, so the cell may show another price; choose a format such as 0.00, and enter the price again",
			c.heading, digitsOf(number.value))
	}
	return ""
}
