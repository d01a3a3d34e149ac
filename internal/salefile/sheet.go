package salefile

import (
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/xuri/excelize/v2"
)

// unsavedFormula is the text of a cell that contains a formula whose result is not in the file.
const unsavedFormula = "=?"

// maxExact is the lowest number that has too many digits. A spreadsheet keeps only 15 digits of a number.
const maxExact = 1e15

// A sheet is one sheet of a workbook.
type sheet struct {
	*sheetLayout
	file    *excelize.File
	name    string
	hidden  bool
	formats []numberFormat // the number format of each cell style
	// neverCalculated is true if the program that wrote the workbook asks for all formulas to be calculated when the
	// workbook is opened. Such a program cannot calculate formulas, and may save 0 as the result of each formula.
	neverCalculated bool
}

// The rows method is the sheet's [rowSource]. Each cell contains the text that a spreadsheet program shows.
func (s *sheet) rows(yield func(row, error) bool) {
	rows, err := s.file.Rows(s.name)
	if err != nil {
		yield(row{}, damaged(err))
		return
	}
	defer rows.Close()
	for line := 1; rows.Next(); line++ {
		hidden := rows.GetRowOpts().Hidden
		cells, err := rows.Columns()
		if err != nil {
			yield(row{}, damaged(err))
			return
		}
		for _, number := range s.numbersIn(line) {
			column := int(number.column)
			cells = append(cells, make([]string, max(0, column+1-len(cells)))...)
			cells[column] = s.textOf(number, cells[column])
		}
		next, err := newRow(line, cells)
		next.hidden = hidden
		if (err != nil || !next.isBlank()) && !yield(next, err) {
			return
		}
	}
}

// textOf returns the text of a cell that contains a number. The parameter "shown" is the library's text for the cell.
func (s *sheet) textOf(number numberCell, shown string) string {
	switch {
	case s.isUnsaved(number):
		return unsavedFormula
	case math.Abs(number.value) >= maxExact:
		return strconv.FormatFloat(number.value, 'E', -1, 64)
	case s.formatOf(number).isPlain || !strings.ContainsFunc(shown, unicode.IsDigit):
		return digitsOf(number.value)
	}
	return shown
}

func (s *sheet) isUnsaved(number numberCell) bool {
	return math.IsNaN(number.value) || number.isFormula && number.value == 0 && s.neverCalculated
}

func (s *sheet) formatOf(number numberCell) numberFormat {
	if number.style < 0 || int(number.style) >= len(s.formats) {
		return numberFormat{isPlain: true}
	}
	return s.formats[number.style]
}

// digitsOf writes a number with at most 15 significant digits, as a spreadsheet does. Any further digits are a
// rounding error.
func digitsOf(value float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'e', 14, 64), 64) // this text is always a number
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
