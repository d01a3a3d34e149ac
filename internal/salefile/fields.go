package salefile

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/width"

	"doorbuster/internal/money"
)

// The fields type contains the unparsed values of one table row or one YAML mapping, by field name. The methods parse
// the values, and add any errors to the [reader].
type fields struct {
	reader   *reader
	line     int
	cells    map[string]cell
	lists    map[string][]*yaml.Node // the values that are lists; always empty for a table row
	metadata map[string]string
	shop     *yaml.Node
	numbers  money.Reader
}

type cell struct {
	text string
	line int
	// isNumber is true if the text comes from a number in a workbook. Such a text has no thousands separators.
	isNumber bool
	// hasLocalCurrency is true if a workbook shows the number with the currency symbol of the user's computer.
	hasLocalCurrency bool
}

// The presence type says whether a field is required or optional.
type presence bool

const (
	required presence = true
	optional presence = false
)

var nameSeparators = regexp.MustCompile(`[\s\p{Z}_-]+`)

// fieldName normalises a heading or a key. For example, "Limit per buyer" becomes "limit_per_buyer".
func fieldName(text string) string {
	text = strings.ToLower(width.Fold.String(strings.TrimFunc(text, isInvisible)))
	return strings.Trim(nameSeparators.ReplaceAllString(text, "_"), "_")
}

// singleSpaced trims the text, and replaces each sequence of white space with a single space.
func singleSpaced(text string) string { return strings.Join(strings.Fields(text), " ") }

func (f *fields) has(name string) bool { return f.cells[name].text != "" }

func (f *fields) set(name, text string) { f.cells[name] = cell{text: text, line: f.line} }

func (f *fields) text(name string, n presence) string {
	if n == required && !f.has(name) {
		f.reader.fault(f.line, "%s is missing", name)
	}
	return f.cells[name].text
}

// The list method returns the elements of a field whose value must be a list. If the field contains a single value
// instead, the method reports an error.
func (f *fields) list(name string) []*yaml.Node {
	if f.has(name) {
		f.reader.fault(f.cells[name].line, "%s must be a list", name)
	}
	return f.lists[name]
}

func (f *fields) fault(name, problem string) {
	f.reader.fault(f.cells[name].line, "%s %.80q %s", name, f.cells[name].text, problem)
}

// refuseClippedValues reports an error if a value was so long that [clip] has cut the value. The result is true if
// there is such a value.
func (f *fields) refuseClippedValues() bool {
	for _, name := range slices.Sorted(maps.Keys(f.cells)) {
		if len(f.cells[name].text) > maxValueBytes && name != "description" {
			f.fault(name, "is too long")
			return true
		}
	}
	return false
}

func (f *fields) number(name string, n presence, read func(string) (int64, error)) int64 {
	text := f.text(name, n)
	if text == "" {
		return 0
	}
	value, err := read(text)
	if err != nil {
		f.fault(name, err.Error())
	}
	return value
}

// numberReader returns the reader for the number in the named field.
func (f *fields) numberReader(name string) money.Reader {
	numbers := f.numbers
	numbers.Ungrouped = f.cells[name].isNumber
	return numbers
}

func (f *fields) count(name string, n presence) int64 {
	return f.number(name, n, f.numberReader(name).Count)
}

// The method "folded" returns the text of a field that contains a keyword, a code or a time. Full-width characters are
// replaced with the usual characters, and all kinds of spaces are replaced with the usual space.
func (f *fields) folded(name string, n presence) string {
	return singleSpaced(width.Fold.String(f.text(name, n)))
}

// The currency method returns the ISO 4217 code in the field "currency". If the code is missing or unknown, the method
// reports an error and returns "".
func (f *fields) currency() string {
	code := strings.ToUpper(f.folded("currency", required))
	if _, known := money.Decimals(code); code != "" && !known {
		f.fault("currency", "is not an ISO 4217 currency code, such as EUR or USD")
		return ""
	}
	return code
}

// The price method reads a price from the field with the given name, or from the same field in minor units.
func (f *fields) price(name string, n presence) int64 {
	currency, minor := f.reader.Sale.Currency, name+"_minor"
	switch {
	case f.has(name) && f.has(minor):
		f.reader.fault(f.line, "both %s and %s are given; remove one of them", name, minor)
		return 0
	case f.has(minor):
		return f.count(minor, n)
	case currency == "":
		return 0 // the missing or invalid currency was already reported
	}
	numbers := f.numberReader(name)
	return f.number(name, n, func(text string) (int64, error) { return numbers.Price(text, currency) })
}

func (f *fields) flag(name string) bool {
	isYes, isKnown := parseYesOrNo(f.text(name, optional))
	if !isKnown {
		f.fault(name, "must be true or false")
	}
	return isYes
}

// parseYesOrNo reads a word such as "yes" or "false". An empty text means no.
func parseYesOrNo(text string) (isYes, isKnown bool) {
	switch strings.ToLower(singleSpaced(width.Fold.String(text))) {
	case "true", "yes", "y", "on", "1":
		return true, true
	case "false", "no", "n", "off", "0", "":
		return false, true
	}
	return false, false
}

var (
	beforeClock  = regexp.MustCompile(`^(\S{8,10})(?:T|\s+)`)
	beforeOffset = regexp.MustCompile(`\s*(?:UTC|GMT)?\s*([+-][\d:]+|Z)$`)
	isoSpelling  = strings.NewReplacer(
		"/", "-",
		"UTC+", "+", "UTC-", "-",
		"GMT+", "+", "GMT-", "-",
		"UTC", "Z", "GMT", "Z",
	)
)

// The time method parses a timestamp field, and returns the time in RFC 3339 format. The value must start with the year
// and end with a UTC offset. Other formats are ambiguous: 01/03/2027 may be in January or March, and a time without an
// offset may be in any time zone.
func (f *fields) time(name string, n presence) string {
	text := strings.ToUpper(f.folded(name, n))
	if text == "" {
		return ""
	}
	text = isoSpelling.Replace(text)
	text = beforeClock.ReplaceAllString(text, "${1}T")
	text = beforeOffset.ReplaceAllString(text, "$1")
	for _, clock := range []string{"15:04:05", "15:04"} {
		for _, offset := range []string{"Z07:00", "Z0700", "Z07"} {
			if t, err := time.Parse("2006-1-2T"+clock+offset, text); err == nil {
				return t.Format(time.RFC3339Nano)
			}
		}
	}
	f.fault(name, "must start with the year and end with a UTC offset, as in 2027-03-01 10:00 +01:00")
	return ""
}
