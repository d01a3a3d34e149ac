package salefile

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"unicode"
)

// A rowSource yields the rows of a table that are not blank. Each iteration starts at the first row. The caller must
// stop at the first error.
type rowSource = iter.Seq2[row, error]

// A row is one row of a table. The cells are stored in a single string, because a []string would need 16 bytes even for
// an empty cell.
type row struct {
	text       string   // the text of all cells, with nothing between the cells
	ends       []uint32 // the offset in text at which each cell ends, up to the last cell that is not empty
	width      int      // the number of cells, including the empty cells at the end
	line       int
	quoting    quoting
	hidden     bool   // whether a workbook hides the row
	skipReason string // why the row is skipped, or "" if it is an item
}

// newRow trims and clips the given cells in place, and returns a row that contains a copy of the cells.
func newRow(line int, cells []string) (row, error) {
	used := 0
	for i := range cells {
		cells[i] = clip(strings.TrimFunc(cells[i], isInvisible))
		if cells[i] != "" {
			used = i + 1
		}
	}
	if used > maxColumns {
		return row{}, errorAt(line, errTooManyColumns)
	}
	r := row{text: strings.Join(cells[:used], ""), ends: make([]uint32, used), width: len(cells), line: line}
	end := 0
	for i := range used {
		end += len(cells[i])
		r.ends[i] = uint32(end)
	}
	return r, nil
}

// usedWidth returns the number of cells up to the last cell that is not empty.
func (r row) usedWidth() int { return len(r.ends) }

func (r row) isBlank() bool { return r.text == "" }

// The cell method returns the cell at the given index, or "" if the row has too few cells.
func (r row) cell(index int) string {
	switch {
	case index >= len(r.ends):
		return ""
	case index == 0:
		return r.text[:r.ends[0]]
	}
	return r.text[r.ends[index-1]:r.ends[index]]
}

// The cells method returns the cells up to the last cell that is not empty.
func (r row) cells() []string {
	cells := make([]string, len(r.ends))
	for i := range cells {
		cells[i] = r.cell(i)
	}
	return cells
}

// firstText returns the first cell that is not empty, or "".
func (r row) firstText() string { return cmp.Or(r.cells()...) }

// hasSameCells ignores the difference between upper and lower case.
func (r row) hasSameCells(other row) bool {
	return strings.EqualFold(r.text, other.text) && slices.Equal(r.ends, other.ends)
}

// isInvisible reports whether c is white space, or a zero-width character that pasted text often contains.
func isInvisible(c rune) bool {
	return unicode.IsSpace(c) || strings.ContainsRune("\u200b\u200e\u200f\u2060\ufeff", c)
}
