package salefile

import (
	"cmp"
	"slices"
)

// A sheetLayout contains the facts about a sheet that the library does not report when it reads one row at a time. The
// library's other functions load the whole sheet, which needs too much memory.
type sheetLayout struct {
	numbers  []numberCell // ordered by line and then by column
	merges   []merge      // ordered by column and then by line
	tooLarge error        // the reason why the sheet is too large to read, or nil
}

// A numberCell is a cell that contains a number, or a formula whose result was not saved.
type numberCell struct {
	value     float64 // NaN if the formula's result was not saved
	line      int32
	style     int32
	column    int16 // the first column is 0
	isFormula bool
}

// A merge is a merged cell that covers several rows. Only the cell at the top contains a value.
type merge struct{ column, top, bottom int }

// numbersIn returns the numbers in one row.
func (l *sheetLayout) numbersIn(line int) []numberCell {
	first, _ := l.search(line, 0)
	next, _ := l.search(line+1, 0)
	return l.numbers[first:next]
}

// numberAt returns the number in a cell. The second result is false if the cell is empty or contains text.
func (l *sheetLayout) numberAt(line, column int) (numberCell, bool) {
	i, found := l.search(line, column)
	if !found {
		return numberCell{}, false
	}
	return l.numbers[i], true
}

func (l *sheetLayout) search(line, column int) (index int, found bool) {
	return slices.BinarySearchFunc(l.numbers, line, func(c numberCell, line int) int {
		return cmp.Or(cmp.Compare(int(c.line), line), cmp.Compare(int(c.column), column))
	})
}

// topOf returns the first line of the merged cell at a position. If the cell is not merged, the result is "line".
func (l *sheetLayout) topOf(line, column int) int {
	next, _ := slices.BinarySearchFunc(l.merges, merge{column: column, top: line}, compareMerges)
	if next > 0 && l.merges[next-1].column == column && line <= l.merges[next-1].bottom {
		return l.merges[next-1].top
	}
	return line
}

func compareMerges(a, b merge) int {
	return cmp.Or(cmp.Compare(a.column, b.column), cmp.Compare(a.top, b.top))
}
