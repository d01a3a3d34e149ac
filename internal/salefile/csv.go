package salefile

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
)

const separators = ",;\t|"

// readCSV adds the items of a CSV file to the sale. It detects the separator by trying every supported separator.
func (r *reader) readCSV(text []byte) error {
	var best *table
	var firstErr error
	for _, separator := range separators {
		t, err := r.findHeader(csvRows(text, separator))
		if firstErr == nil {
			firstErr = err
		}
		if t != nil && t.hasBetterHeaderThan(best) {
			t.separator = separator
			best = t
		}
		if best != nil && best.hasSKUAndPrice {
			break
		}
	}
	switch {
	case best != nil:
		return r.readTable(best, csvRows(text, best.separator))
	case firstErr != nil:
		return firstErr
	}
	return errNoHeader
}

func newCSVReader(text io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma = separator
	// Rows may have different numbers of cells.
	reader.FieldsPerRecord = -1
	// Do not trim in a tab-separated file, because trimming would also remove the tab after an empty cell.
	reader.TrimLeadingSpace = separator != '\t'
	reader.LazyQuotes = true // accept an unescaped quote inside a value, as in: 5" nail
	reader.ReuseRecord = true
	return reader
}

// csvRows returns the rows of a CSV file that are not blank.
func csvRows(text []byte, separator rune) rowSource {
	return func(yield func(row, error) bool) {
		input := &rowLimiter{text: bytes.NewReader(text), separator: string(separator)}
		reader := newCSVReader(input, separator)
		for {
			input.bytes, input.separators = 0, 0
			start := reader.InputOffset()
			cells, err := reader.Read()
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				yield(row{}, errorAt(1+bytes.Count(text[:start], []byte("\n")), err))
				return
			}
			line, _ := reader.FieldPos(0)
			quoting := quotingOf(text[start:reader.InputOffset()], cells, separator)
			next, err := newRow(line, cells)
			next.quoting = quoting
			if (err != nil || !next.isBlank()) && !yield(next, err) {
				return
			}
		}
	}
}

var errLongRow = fmt.Errorf("a row is longer than the limit of %d MiB or %d separators; "+
	"shorten the row, or add the closing quote if a quote is not closed", maxRowBytes>>20, maxRowSeparators)

// A rowLimiter stops the CSV reader before it has read the whole of a long row. The CSV reader needs about 40 bytes of
// memory for each cell, even for an empty cell. The reader reads a few kilobytes ahead, so the limits are not exact.
type rowLimiter struct {
	text              io.Reader
	separator         string
	bytes, separators int // the amounts that were read since the start of the row
}

func (l *rowLimiter) Read(buffer []byte) (int, error) {
	if l.bytes > maxRowBytes || l.separators > maxRowSeparators {
		return 0, errLongRow
	}
	n, err := l.text.Read(buffer)
	l.bytes += n
	l.separators += bytes.Count(buffer[:n], []byte(l.separator))
	return n, err
}
