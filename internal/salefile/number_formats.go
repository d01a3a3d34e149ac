package salefile

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"
)

// A numberFormat describes how a cell of a workbook shows a number.
type numberFormat struct {
	isPlain bool   // whether the format is "General", text or scientific notation, which add nothing to the number
	meaning string // "a date or a time" or "a percentage"; empty for an ordinary number
	// These fields contain the text before and after the number, which is usually a currency symbol.
	before, after string
}

const (
	meansDate       = "a date or a time"
	meansPercentage = "a percentage"
)

// formatToken matches one token of a format code, such as `#,##0.00 [$€-407]`. The three groups match the forms of text
// that are shown as they are: "text", \t and [$text-language]. The other alternatives match an instruction in brackets,
// a padding character, a keyword, and a single character.
var formatToken = regexp.MustCompile(`"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|(?i:general|e[+-])|.`)

// numberFormatsOf returns the number format of each cell style. It also removes from the styles every format that
// could make the library create very long texts.
func numberFormatsOf(file *excelize.File) []numberFormat {
	if file.Styles.CellXfs == nil {
		return nil
	}
	custom := map[int]numberFormat{}
	if list := file.Styles.NumFmts; list != nil {
		for _, format := range list.NumFmt {
			const maxCodeBytes = 500
			code := cmp.Or(format.FormatCode16, format.FormatCode)
			if len(code) > maxCodeBytes || strings.Count(code, "@") > 1 { // each "@" repeats the cell's text
				code = "General"
			}
			format.FormatCode, format.FormatCode16 = code, ""
			custom[format.NumFmtID] = parseNumberFormat(code)
		}
	}
	formats := make([]numberFormat, len(file.Styles.CellXfs.Xf))
	for i, style := range file.Styles.CellXfs.Xf {
		id := 0
		if style.NumFmtID != nil {
			id = *style.NumFmtID
		}
		format, isCustom := custom[id]
		if !isCustom {
			format = builtInFormat(id)
		}
		formats[i] = format
	}
	return formats
}

// builtInFormat returns a format that the .xlsx standard defines by its ID. The built-in currency formats have no fixed
// symbol, because they show the currency of the user's computer.
func builtInFormat(id int) numberFormat {
	within := func(first, last int) bool { return first <= id && id <= last }
	switch {
	case within(9, 10):
		return numberFormat{meaning: meansPercentage}
	case within(14, 22), within(27, 36), within(45, 47), within(50, 58), within(71, 81):
		return numberFormat{meaning: meansDate}
	}
	return numberFormat{isPlain: id == 0 || id == 11 || id == 48 || id == 49}
}

// parseNumberFormat reads the first section of a format code. That section applies to positive numbers.
func parseNumberFormat(code string) numberFormat {
	format := numberFormat{isPlain: strings.EqualFold(code, "General") || code == "@"}
	text := &format.before
	for _, match := range formatToken.FindAllStringSubmatch(code, -1) {
		token := strings.ToLower(match[0])
		if token == ";" {
			break
		}
		switch token {
		case "0", "#", "?", "@", "general":
			format.after = "" // text between two digits is not a currency symbol
			text = &format.after
		case "e+", "e-":
			format.isPlain = true
		case "%":
			format.meaning = meansPercentage
		case "d", "m", "y", "h", "s", "[h]", "[hh]", "[m]", "[mm]", "[s]", "[ss]":
			format.meaning = meansDate
		default:
			*text += cmp.Or(match[1:]...)
			if isSingleCharacter := utf8.RuneCountInString(token) == 1; isSingleCharacter {
				*text += match[0]
			}
		}
	}
	isFiller := func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(".,-–—()+", c) }
	format.before = strings.TrimFunc(format.before, isFiller)
	format.after = strings.TrimFunc(format.after, isFiller)
	return format
}
