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

// misalignment says why a row's cells may not be under their headings, or returns "".
func (t *table) misalignment(r row) string {
	switch {
	case t.hasOpenQuote(r):
		return "a quote is not closed, and takes in the lines below"
	case t.splitsPrice(r):
		return "it has more cells than other rows, as if its price had a comma; " +
			"put quotes around that, or write it with a point"
	case t.overflows(r) || t.isShifted(r):
		return fmt.Sprintf("it has more cells than there are headings; "+
			"put quotes around a value with %q in it", t.separator)
	}
	return ""
}

// splitsPrice reports whether a bare 19,99 or 1,299 may have become two cells.
func (t *table) splitsPrice(r row) bool {
	price, hasPrice := t.columns["price"]
	if !hasPrice || t.separator != ',' || len(r.cells) <= min(t.minCells, len(t.header.cells)) {
		return false
	}
	return !strings.ContainsAny(r.cell(price.index), ".,") && afterComma.MatchString(r.cell(price.index+1))
}

// overflows reports whether a row has anything past the last heading.
func (t *table) overflows(r row) bool {
	headed := len(t.header.cells)
	for t.header.cells[headed-1] == "" {
		headed--
	}
	beyond := r.cells[min(headed, len(r.cells)):]
	return cmp.Or(beyond...) != ""
}

// isShifted reports whether a separator in a value may have pushed an empty cell past the
// last heading. That cannot be if the last column is one that every row must fill.
func (t *table) isShifted(r row) bool {
	last := len(t.header.cells) - 1
	for field, c := range t.columns {
		if c.index == last && isRequired(field) {
			return false
		}
	}
	return len(r.cells) > max(t.minCells, len(t.header.cells))
}

// hasOpenQuote reports whether a cell of several lines has swallowed rows: its quotes
// do not pair up, or it has a whole row's separators in it.
func (t *table) hasOpenQuote(r row) bool {
	if !strings.Contains(strings.TrimSpace(r.raw), "\n") {
		return false
	}
	_, err := newCSVReader(r.raw, t.separator).Read()
	if errors.Is(err, csv.ErrQuote) {
		return true
	}
	if t.export.system != "" {
		return false // its descriptions are HTML, which may have any number of separators
	}
	untrimmed, _ := newRowSource(r.raw, t.separator).reader.Read() // it has been read once without an error
	separator := string(t.separator)
	return slices.ContainsFunc(untrimmed, func(text string) bool {
		inProse := strings.Count(text, separator+" ")
		count := strings.Count(text, separator) - inProse
		return strings.Contains(text, "\n") && count >= len(t.header.cells)-1
	})
}
