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

	hasLocalCurrency bool // whether the format shows the currency symbol of the user's computer
	splitsDigits     bool // whether the format puts text between digits, as 0"."00 does
	minDigits        int  // the format adds leading zeros until the whole part of the number has this many digits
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
			format.FormatCode, format.FormatCode16 = withoutTextSection(code), ""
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

// withoutTextSection removes the last section of a format code if that section is for texts. The section could add
// characters to a SKU, as "No. "@ does.
func withoutTextSection(code string) string {
	last := max(0, strings.LastIndex(code, ";"))
	if !strings.Contains(code[last:], "@") {
		return code
	}
	return cmp.Or(code[:last], "General")
}

// builtInFormat returns a format that the .xlsx standard defines by its ID. The built-in currency formats have no fixed
// symbol, because they show the currency of the user's computer.
func builtInFormat(id int) numberFormat {
	within := func(first, last int) bool { return first <= id && id <= last }
	switch {
	case within(5, 8), id == 42, id == 44:
		return numberFormat{hasLocalCurrency: true}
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
	shape := "" // the section without its instructions, with "0" for each digit and "x" for each piece of text
	for _, match := range formatToken.FindAllStringSubmatch(code, -1) {
		token := strings.ToLower(match[0])
		if token == ";" {
			break
		}
		switch token {
		case "0", "#", "?", "@", "general":
			format.after = "" // text between two digits is not a currency symbol
			text = &format.after
			if token == "0" && !strings.Contains(shape, ".") {
				format.minDigits++
			}
			shape += "0"
		case ".", ",":
			*text += token
			shape += token
		case "e+", "e-":
			format.isPlain = true
		case "%":
			format.meaning = meansPercentage
		case "d", "m", "y", "h", "s", "[h]", "[hh]", "[m]", "[mm]", "[s]", "[ss]":
			format.meaning = meansDate
		default:
			literal := cmp.Or(match[1:]...)
			if isSingleCharacter := utf8.RuneCountInString(token) == 1; isSingleCharacter {
				literal = match[0]
			}
			*text += literal
			shape += shapeOf(literal)
		}
	}
	// A space before three digits only separates the thousands, as in # ##0.00.
	format.splitsDigits = textBetweenDigits.MatchString(strings.ReplaceAll(shape, " 000", "000"))
	isFiller := func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(".,-–—()+", c) }
	format.before = strings.TrimFunc(format.before, isFiller)
	format.after = strings.TrimFunc(format.after, isFiller)
	return format
}

var textBetweenDigits = regexp.MustCompile(`0.*[x ].*0`)

// shapeOf returns " " for white space, "x" for any other text, and "" for no text.
func shapeOf(literal string) string {
	switch {
	case literal == "":
		return ""
	case strings.TrimSpace(literal) == "":
		return " "
	}
	return "x"
}

// The method "padded" adds the format's leading zeros to a number that is written in digits.
func (f numberFormat) padded(digits string) string {
	if f.isPlain || strings.HasPrefix(digits, "-") {
		return digits
	}
	whole, _, _ := strings.Cut(digits, ".")
	return strings.Repeat("0", max(0, f.minDigits-len(whole))) + digits
}
