package salefile

import (
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"strings"
	"unicode"
)

type row struct {
	cells      []string
	line       int
	raw        string // the row's original text in the file
	skipReason string // why the row is skipped, or "" if it is an item
}

// The cell method returns the cell at the given index, or "" if the row has too few cells.
func (r row) cell(index int) string {
	if index >= len(r.cells) {
		return ""
	}
	return r.cells[index]
}

// firstText returns the first cell that is not empty, or "".
func (r row) firstText() string { return cmp.Or(r.cells...) }

// rowSource reads the rows of a CSV file, using one particular separator.
type rowSource struct {
	text   string
	reader *csv.Reader
	err    error
}

func newRowSource(text string, separator rune) *rowSource {
	reader := newCSVReader(text, separator)
	reader.LazyQuotes = true // accept an unescaped quote inside a value, as in: 5" nail
	return &rowSource{text: text, reader: reader}
}

func newCSVReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma = separator
	// Rows may have different numbers of cells.
	reader.FieldsPerRecord = -1
	// Do not trim in a tab-separated file, because trimming would also remove the tab after an empty cell.
	reader.TrimLeadingSpace = separator != '\t'
	return reader
}

// The rows method iterates over the rows that are not blank. A second iteration continues where the previous iteration
// stopped.
func (s *rowSource) rows(yield func(row) bool) {
	for {
		start := s.reader.InputOffset()
		cells, err := s.reader.Read()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				s.err = err
			}
			return
		}
		for i := range cells {
			cells[i] = strings.TrimFunc(cells[i], isInvisible)
		}
		line, _ := s.reader.FieldPos(0)
		next := row{cells: cells, line: line, raw: s.text[start:s.reader.InputOffset()]}
		if next.firstText() != "" && !yield(next) {
			return
		}
	}
}

// isInvisible reports whether c is white space, or a zero-width character that pasted text often contains.
func isInvisible(c rune) bool {
	return unicode.IsSpace(c) || strings.ContainsRune("\u200b\u200e\u200f\u2060\ufeff", c)
}
