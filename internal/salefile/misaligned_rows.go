package salefile

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var afterComma = regexp.MustCompile(`^\d{2,3}$`)

// The method "misalignment" returns an error message if the row's cells may be under the wrong headings. Otherwise it
// returns "".
func (t *table) misalignment(r row) string {
	switch {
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
	if !hasPrice || t.separator != ',' || len(r.cells) <= min(t.minCells, len(t.header.cells)) {
		return false
	}
	return !strings.ContainsAny(r.cell(price.index), ".,") && afterComma.MatchString(r.cell(price.index+1))
}

// The method "overflows" reports whether the row has a non-empty cell to the right of the last heading.
func (t *table) overflows(r row) bool {
	headed := len(t.header.cells)
	for t.header.cells[headed-1] == "" {
		headed--
	}
	beyond := r.cells[min(headed, len(r.cells)):]
	return cmp.Or(beyond...) != ""
}

// isShifted reports whether the row has too many cells, which may mean that its values have moved to the right. For
// example, the unquoted name "Tin, large" is read as two cells. The extra cell at the end of the row may be empty, so
// [table.overflows], which looks for text in extra cells, is not always enough.
//
// isShifted returns false if the table's last column is required, and so must have a value. In a shifted row, that
// value moves into the extra cell. The extra cell is then not empty, so [table.overflows] finds the problem.
func (t *table) isShifted(r row) bool {
	last := len(t.header.cells) - 1
	for field, c := range t.columns {
		if c.index == last && isRequired(field) {
			return false
		}
	}
	return len(r.cells) > max(t.minCells, len(t.header.cells))
}

// hasOpenQuote reports whether a closing quote is missing, so that several rows were read as one multi-line cell. The
// function looks for two signs: unbalanced quotes, or a multi-line cell with as many separators as a whole row.
func (t *table) hasOpenQuote(r row) bool {
	if !strings.Contains(strings.TrimSpace(r.raw), "\n") {
		return false
	}
	_, err := newCSVReader(r.raw, t.separator).Read()
	if errors.Is(err, csv.ErrQuote) {
		return true
	}
	if t.export.system != "" {
		// Skip the separator count below for a file that a shop system exported. Such a file has HTML descriptions,
		// which may span lines and contain many separators. The count would mistake them for a missing quote.
		return false
	}
	// The error can be ignored, because this row was already parsed successfully.
	untrimmed, _ := newRowSource(r.raw, t.separator).reader.Read()
	separator := string(t.separator)
	return slices.ContainsFunc(untrimmed, func(text string) bool {
		inProse := strings.Count(text, separator+" ")
		count := strings.Count(text, separator) - inProse
		return strings.Contains(text, "\n") && count >= len(t.header.cells)-1
	})
}
