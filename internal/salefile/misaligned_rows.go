package salefile

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var afterComma = regexp.MustCompile(`^\d{2,3}$`)

// The method "misalignment" returns an error message if the row's cells may be under the wrong headings. Otherwise it
// returns "".
func (t *table) misalignment(r row) string {
	switch {
	case t.sheet != nil: // a workbook stores the column of each cell
	case t.hasOpenQuote(r):
		return "a quote is not closed, so the lines below are read as part of this row; add the closing quote"
	case t.splitsPrice(r):
		return "this row has more cells than other rows, probably because its price contains a comma; " +
			"put quotes around the price, or write it without a comma"
	case t.overflows(r) || t.isShifted(r):
		return fmt.Sprintf("this row has more cells than there are headings; "+
			"put quotes around any value that contains %q", t.separator)
	}
	return ""
}

// splitsPrice reports whether an unquoted price such as 19,99 or 1,299 may have been split into two cells at the comma.
func (t *table) splitsPrice(r row) bool {
	price, hasPrice := t.columns["price"]
	if !hasPrice || t.separator != ',' || r.width <= min(t.minCells, t.header.width) {
		return false
	}
	return !strings.ContainsAny(r.cell(price.index), ".,") && afterComma.MatchString(r.cell(price.index+1))
}

// The method "overflows" reports whether the row has a non-empty cell to the right of the last heading.
func (t *table) overflows(r row) bool { return r.usedWidth() > t.header.usedWidth() }

// isShifted reports whether the row has too many cells, which may mean that its values have moved to the right. For
// example, the unquoted name "Tin, large" is read as two cells. The extra cell at the end of the row may be empty, so
// [table.overflows], which looks for text in extra cells, is not always enough.
//
// isShifted returns false if the table's last column is required, and so must have a value. In a shifted row, that
// value moves into the extra cell. The extra cell is then not empty, so [table.overflows] finds the problem.
func (t *table) isShifted(r row) bool {
	last := t.header.width - 1
	for field, c := range t.columns {
		if c.index == last && isRequired(field) {
			return false
		}
	}
	return r.width > max(t.minCells, t.header.width)
}

// hasOpenQuote reports whether a closing quote is missing, so that several rows were read as one multi-line cell. The
// function looks for two signs: unbalanced quotes, or a multi-line cell with as many separators as a whole row.
func (t *table) hasOpenQuote(r row) bool {
	if r.quoting.isUnbalanced {
		return true
	}
	// Ignore the number of separators in a file that a shop system exported. Such a file has HTML descriptions, which
	// may span lines and contain many separators. The count would mistake them for a missing quote.
	return t.export.system == "" && r.quoting.hasMultilineCell && r.quoting.separators >= t.header.width-1
}

// The type "quoting" contains the signs of a missing quote in one row of a CSV file.
type quoting struct {
	isUnbalanced     bool
	hasMultilineCell bool
	separators       int // the highest number of separators in a multi-line cell
}

// quotingOf examines a row's original text and the row's untrimmed cells.
func quotingOf(raw []byte, cells []string, separator rune) (q quoting) {
	if !bytes.ContainsRune(bytes.TrimSpace(raw), '\n') {
		return q
	}
	strict := newCSVReader(bytes.NewReader(raw), separator)
	strict.LazyQuotes = false
	_, err := strict.Read()
	q.isUnbalanced = errors.Is(err, csv.ErrQuote)
	for _, text := range cells {
		if strings.Contains(text, "\n") {
			inProse := strings.Count(text, string(separator)+" ")
			q.hasMultilineCell = true
			q.separators = max(q.separators, strings.Count(text, string(separator))-inProse)
		}
	}
	return q
}
