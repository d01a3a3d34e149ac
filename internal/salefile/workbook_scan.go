package salefile

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"io"
	"maps"
	"slices"
)

// These limits apply to the XML in a workbook. The library needs up to 200 bytes of memory for each element that it
// keeps, and it keeps all elements except those in the sheets.
const (
	maxStringElements  = 200_000 // a text in the list of shared strings usually has two elements
	maxSettingElements = 60_000  // most of these elements describe cell styles
	maxTokenBytes      = 256 << 10
	maxAttributes      = 100
	maxDepth           = 32
)

var (
	errTooManyStrings = errors.New("the workbook contains too many different texts; " +
		"remove the sheets and columns that this sale does not need, or save the table as CSV")
	errTooManySettings = errors.New("the workbook contains too many styles, names or merged cells; " +
		"paste only the values into a new workbook, or save the table as CSV")
	errLongText = errors.New("the workbook contains a cell or a row with too much text; shorten the text")
)

// A scanner reads the XML of a workbook once, before the library does. The scanner has three jobs:
//   - It refuses a workbook for which the library would need too much memory.
//   - It refuses damaged XML. The library would treat the damage as the end of the sheet, so items would be lost.
//   - It collects the [sheetLayout] of each sheet.
type scanner struct {
	stringLengths   []int // the length of each shared string; cells refer to these strings by index
	stringElements  int
	settingElements int
	numberCells     int
}

// scanParts checks all parts, and returns the layout of each sheet by the name of the sheet's part.
func scanParts(parts map[string]*zip.File) (map[string]*sheetLayout, error) {
	s := &scanner{}
	layouts := map[string]*sheetLayout{}
	// In alphabetical order, the shared strings come before the sheets that refer to them.
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		var err error
		switch {
		case name == stringsPart:
			err = walkXML(parts[name], "sst", s.visitString)
		case sheetPart.MatchString(name):
			sheet := &sheetScanner{scanner: s, layout: &sheetLayout{}}
			layouts[name] = sheet.layout
			err = walkXML(parts[name], "worksheet", sheet.visit)
		default:
			err = walkXML(parts[name], "", s.visitSetting)
		}
		if err != nil {
			return nil, err
		}
	}
	return layouts, nil
}

func (s *scanner) visitString(token xml.Token, depth int) error {
	switch token := token.(type) {
	case xml.StartElement:
		if token.Name.Local == "si" && depth == 2 {
			s.stringLengths = append(s.stringLengths, 0)
		}
		s.stringElements++
	case xml.CharData:
		if last := len(s.stringLengths) - 1; last >= 0 && depth > 2 {
			s.stringLengths[last] += len(token)
		}
	}
	if s.stringElements > maxStringElements {
		return errTooManyStrings
	}
	return nil
}

func (s *scanner) visitSetting(token xml.Token, _ int) error {
	if _, isElement := token.(xml.StartElement); isElement {
		s.settingElements++
	}
	if s.settingElements > maxSettingElements {
		return errTooManySettings
	}
	return nil
}

// walkXML calls visit for each token of a part. The root element has the depth 1. If root is not empty, the root
// element must have that name.
func walkXML(part *zip.File, root string, visit func(token xml.Token, depth int) error) error {
	content, err := part.Open()
	if err != nil {
		return damaged(err)
	}
	defer content.Close()
	input := &io.LimitedReader{R: content}
	decoder := xml.NewDecoder(input)
	depth := 0
	for {
		input.N = maxTokenBytes
		token, err := decoder.Token()
		switch {
		case input.N == 0:
			return errLongText
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return damaged(err)
		}
		if start, isStart := token.(xml.StartElement); isStart {
			depth++
			hasWrongRoot := depth == 1 && root != "" && start.Name.Local != root
			if hasWrongRoot || depth > maxDepth || len(start.Attr) > maxAttributes {
				return errDamaged
			}
		}
		if err := visit(token, depth); err != nil {
			return err
		}
		if _, isEnd := token.(xml.EndElement); isEnd {
			depth--
		}
	}
}

// The function "attribute" returns the value of the element's attribute, or "" if there is no such attribute.
func attribute(element xml.StartElement, name string) (value string) {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			value = a.Value
		}
	}
	return value
}
