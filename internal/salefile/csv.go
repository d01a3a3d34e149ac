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
	raw        string // as it is in the file
	skipReason string // why it is no item, if it is none
}

// cell returns "" past the end of a short row.
func (r row) cell(index int) string {
	if index >= len(r.cells) {
		return ""
	}
	return r.cells[index]
}

// firstText returns the first cell that is not empty, or "".
func (r row) firstText() string { return cmp.Or(r.cells...) }

// rowSource reads a file's rows under one separator.
type rowSource struct {
	text   string
	reader *csv.Reader
	err    error
}

func newRowSource(text string, separator rune) *rowSource {
	reader := newCSVReader(text, separator)
	reader.LazyQuotes = true // people type 5" nail
	return &rowSource{text: text, reader: reader}
}

func newCSVReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma = separator
	reader.FieldsPerRecord = -1                 // rows may differ in length
	reader.TrimLeadingSpace = separator != '\t' // or it would swallow the tab after an empty cell
	return reader
}

// rows yields the rows that have anything in them, from where it last stopped.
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

// isInvisible reports white space, and the characters without width that pasting leaves behind.
func isInvisible(c rune) bool {
	return unicode.IsSpace(c) || strings.ContainsRune("\u200b\u200e\u200f\u2060\ufeff", c)
}
