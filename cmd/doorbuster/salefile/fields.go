package salefile

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"doorbuster/internal/money"
)

// fields is a row of a table or a mapping of a document: text, by name.
type fields struct {
	reader  *reader
	line    int
	cells   map[string]cell
	numbers money.Reader
}

type cell struct {
	text string
	line int
}

type need bool

const required, optional need = true, false

var notAName = regexp.MustCompile(`[\s\p{Z}_-]+`)

// fieldName makes "Limit per buyer" the same as limit_per_buyer.
func fieldName(text string) string {
	return strings.Trim(notAName.ReplaceAllString(strings.ToLower(text), "_"), "_")
}

func (f *fields) has(name string) bool { return f.cells[name].text != "" }

func (f *fields) text(name string, n need) string {
	if n == required && !f.has(name) {
		f.reader.fault(f.line, "%s is missing", name)
	}
	return f.cells[name].text
}

func (f *fields) fault(name, problem string) {
	f.reader.fault(f.cells[name].line, "%s %.80q %s", name, f.cells[name].text, problem)
}

func (f *fields) number(name string, n need, read func(string) (int64, error)) int64 {
	if f.text(name, n) == "" {
		return 0
	}
	value, err := read(f.cells[name].text)
	if err != nil {
		f.fault(name, err.Error())
	}
	return value
}

func (f *fields) count(name string, n need) int64 { return f.number(name, n, f.numbers.Count) }

func (f *fields) price(currency string) int64 {
	if currency == "" {
		return 0 // the sale has a fault already
	}
	return f.number("price", required, func(text string) (int64, error) { return f.numbers.Price(text, currency) })
}

func (f *fields) flag(name string) bool {
	word := strings.ToLower(f.text(name, optional))
	yes := slices.Contains([]string{"true", "yes", "y", "on", "1"}, word)
	if !yes && !slices.Contains([]string{"false", "no", "n", "off", "0", ""}, word) {
		f.fault(name, "must be true or false")
	}
	return yes
}

var (
	beforeClock  = regexp.MustCompile(`^(\S{8,10})(?:T|\s+)`)
	beforeOffset = regexp.MustCompile(`\s*(?:UTC|GMT)?\s*([+-][\d:]+|Z)$`)
)

// time takes the spellings that begin with the year and end with an offset. Any
// other could be read in two ways.
func (f *fields) time(name string) string {
	text := strings.ToUpper(f.text(name, required))
	if text == "" {
		return ""
	}
	text = strings.NewReplacer("/", "-", "UTC+", "+", "UTC-", "-", "GMT+", "+", "GMT-", "-", "UTC", "Z", "GMT", "Z").Replace(text)
	text = beforeOffset.ReplaceAllString(beforeClock.ReplaceAllString(text, "${1}T"), "$1")
	for _, clock := range []string{"15:04:05", "15:04"} {
		for _, offset := range []string{"Z07:00", "Z0700", "Z07"} {
			if t, err := time.Parse("2006-1-2T"+clock+offset, text); err == nil {
				return t.Format(time.RFC3339Nano)
			}
		}
	}
	f.fault(name, "must have the year first and an offset last, as in 2027-03-01 10:00 +01:00")
	return ""
}
