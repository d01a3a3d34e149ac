package salefile

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

const (
	// maxRowElements limits the XML elements in one row. An empty cell with a style is also an element.
	maxRowElements = 50_000
	maxNumberCells = 500_000 // in all sheets together

	rowDepth  = 3
	cellDepth = 4
)

var errTooManyNumbers = fmt.Errorf("a workbook can contain at most %d numbers; "+
	"remove the sheets and columns that this sale does not need, or save the table as CSV", maxNumberCells)

// A sheetScanner builds the layout of one sheet from the sheet's XML. In that XML, the element "row" contains elements
// "c" (cells). A cell contains the elements "v" (value), "f" (formula) or "is" (inline string).
type sheetScanner struct {
	*scanner
	layout           *sheetLayout
	cells, textBytes int // the totals of the finished rows
	row              scannedRow
	cell             scannedCell
	inValue          bool
	afterCells       bool // whether the element "sheetData", which contains the rows, has ended
}

type scannedRow struct {
	line, column                   int // the position of the latest cell; both start at 1
	usedWidth, elements, textBytes int
}

type scannedCell struct {
	kind                           string // "s" for a shared string, and "n" or "" for a number
	value                          []byte
	style                          int32
	hasValue, isFormula, hasInline bool
}

func (s *sheetScanner) visit(token xml.Token, depth int) error {
	switch token := token.(type) {
	case xml.StartElement:
		if !s.afterCells {
			return s.startElement(token, depth)
		}
		if token.Name.Local == "mergeCell" {
			return cmp.Or(s.visitSetting(token, depth), s.addMerge(attribute(token, "ref")))
		}
	case xml.CharData:
		if s.inValue {
			s.cell.value = append(s.cell.value, token...)
		}
		if !s.afterCells && depth > cellDepth {
			return s.addText(len(token))
		}
	case xml.EndElement:
		s.inValue = false
		switch {
		case token.Name.Local == "c" && !s.afterCells:
			return s.endCell()
		case token.Name.Local == "sheetData" && depth == 2:
			s.afterCells = true
		case depth == 1:
			slices.SortFunc(s.layout.merges, compareMerges)
		}
	}
	return nil
}

func (s *sheetScanner) startElement(element xml.StartElement, depth int) error {
	name := element.Name.Local
	s.row.elements++
	isMisplaced := name == "row" && depth != rowDepth || name == "c" && depth != cellDepth ||
		name == "v" && s.cell.hasValue
	switch {
	case isMisplaced || s.row.elements > maxRowElements:
		return errDamaged
	case name == "row":
		return s.startRow(element)
	case name == "c":
		return s.startCell(element)
	case name == "v":
		s.inValue = true
		s.cell.hasValue = true
	case name == "f":
		s.cell.isFormula = true
	case name == "is":
		s.cell.hasInline = true
	}
	return nil
}

func (s *sheetScanner) startRow(element xml.StartElement) error {
	line, err := strconv.Atoi(cmp.Or(attribute(element, "r"), strconv.Itoa(s.row.line+1)))
	if err != nil || line <= s.row.line || line > excelize.TotalRows {
		return errDamaged
	}
	s.row = scannedRow{line: line}
	return nil
}

func (s *sheetScanner) startCell(element xml.StartElement) error {
	style, err := strconv.ParseInt(cmp.Or(attribute(element, "s"), "0"), 10, 32)
	if err != nil {
		return damaged(err)
	}
	column := s.row.column + 1
	if name := attribute(element, "r"); name != "" {
		if column, _, err = excelize.CellNameToCoordinates(name); err != nil {
			return damaged(err)
		}
	}
	// The library would put a cell that is out of order into the wrong column.
	if column <= s.row.column || column > excelize.MaxColumns {
		return errDamaged
	}
	s.row.column = column
	s.cell = scannedCell{kind: attribute(element, "t"), style: int32(style)}
	return nil
}

func (s *sheetScanner) endCell() error {
	c := s.cell
	value := strings.TrimSpace(string(c.value))
	if len(c.value) == 0 && !c.isFormula && !c.hasInline {
		return nil
	}
	s.cells += s.row.column - s.row.usedWidth
	s.row.usedWidth = s.row.column
	switch {
	case s.row.column > maxColumns:
		s.refuse(errTooManyColumns)
	case s.cells > maxCells:
		s.refuse(errTooManyCells)
	}
	isNumber := c.kind == "" || c.kind == "n"
	switch {
	case c.kind == "s" && len(c.value) > 0:
		index, err := strconv.Atoi(value)
		if err != nil || index < 0 || index >= len(s.stringLengths) {
			return errDamaged
		}
		return s.addText(s.stringLengths[index])
	case c.isFormula && value == "" && !c.hasInline && (isNumber || !c.hasValue):
		s.addNumber(math.NaN())
	case isNumber:
		if number, err := strconv.ParseFloat(value, 64); err == nil {
			s.addNumber(number)
		}
	}
	return nil
}

func (s *sheetScanner) addNumber(value float64) {
	s.numberCells++
	if s.numberCells > maxNumberCells {
		s.refuse(errTooManyNumbers)
	}
	if s.layout.tooLarge == nil {
		s.layout.numbers = append(s.layout.numbers, numberCell{
			value:     value,
			line:      int32(s.row.line),
			style:     s.cell.style,
			column:    int16(s.row.column - 1),
			isFormula: s.cell.isFormula,
		})
	}
}

// addText counts the text of a cell. The library copies a shared string for every cell that refers to the string.
func (s *sheetScanner) addText(length int) error {
	s.row.textBytes += length
	s.textBytes += length
	if s.row.textBytes > maxRowBytes {
		return errLongText
	}
	if s.textBytes > maxItemsFile {
		s.refuse(errTooMuchText)
	}
	return nil
}

// refuse marks the sheet as too large. The workbook can still be read if this sheet is hidden.
func (s *sheetScanner) refuse(reason error) {
	if s.layout.tooLarge == nil {
		s.layout.tooLarge = errorAt(s.row.line, reason)
	}
}

// addMerge records a merged cell, whose area has the form "B2:C4".
func (s *sheetScanner) addMerge(area string) error {
	first, last, _ := strings.Cut(area, ":")
	column, top, firstErr := excelize.CellNameToCoordinates(first)
	_, bottom, lastErr := excelize.CellNameToCoordinates(cmp.Or(last, first))
	if err := cmp.Or(firstErr, lastErr); err != nil {
		return damaged(err)
	}
	if bottom > top {
		s.layout.merges = append(s.layout.merges, merge{column: column - 1, top: top, bottom: bottom})
	}
	return nil
}
