package money

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Reader parses the prices and counts of one file. It accepts the number formats of many countries.
type Reader struct {
	// DecimalComma is true if the file probably uses a comma as its decimal mark, as in "19,99". DecimalComma affects
	// only numbers that could be read in two ways, such as "1,299".
	DecimalComma bool
	// Ungrouped is true if the number certainly has no thousands separators, so that "1.299" has only one meaning. A
	// number that a workbook stores is an example.
	Ungrouped bool
}

// Count parses a whole number, which may contain thousands separators.
func (r Reader) Count(text string) (int64, error) {
	text, err := withASCIIDigits(text)
	if err != nil {
		return 0, err
	}
	// A stock such as "2.500" may mean 2500 units, or 2.5 kg of goods that are sold by weight. If the file writes
	// decimals with a point, both meanings are likely, so Count refuses the number. Count also refuses "2,500" if the
	// file writes decimals with a comma.
	plain, isPlain := parsePlain(text)
	grouped, isGrouped := parseGrouped(text)
	if isPlain && isGrouped && !r.Ungrouped && r.hasUsualDecimalMark(text) {
		return 0, fmt.Errorf("is ambiguous, because it may contain a thousands separator or a decimal mark; "+
			"write either %s or %s", grouped.whole, plain.whole)
	}
	return r.read(text, 0)
}

func (r Reader) hasUsualDecimalMark(text string) bool {
	return strings.Contains(text, ",") == r.DecimalComma
}

const (
	thousandsGroups = `[1-9]\d{0,2}(?:[.,'’ \x{a0}\x{202f}\x{2009}]\d{3})+` // as in 1,299,000
	indianGroups    = `[1-9]\d?(?:,\d\d)+,\d{3}`                            // as in 12,99,000
)

var (
	// plainNumber matches a number without thousands separators, and groupedNumber matches a number with thousands
	// separators. Both patterns allow a fraction at the end.
	plainNumber   = regexp.MustCompile(`^(\d*)(?:[.,](\d+))?$`)
	groupedNumber = regexp.MustCompile(`^(` + thousandsGroups + `|` + indianGroups + `)(?:([.,])(\d+))?$`)
	exponent      = regexp.MustCompile(`^[\d.,]+[eE][+-]?\d+$`)
	nonDigit      = regexp.MustCompile(`\D`)
)

// The read method parses a number that may have up to the given number of decimal places, and returns it as a scaled
// integer. For example, "19.9" with 2 decimal places returns 1990.
func (r Reader) read(text string, decimals int) (int64, error) {
	text = strings.TrimPrefix(text, "+")
	plain, isPlain := parsePlain(text)
	grouped, isGrouped := parseGrouped(text)
	switch {
	case isPlain && r.Ungrouped:
		return plain.scale(decimals)
	case isPlain && isGrouped:
		return r.resolveAmbiguous(text, plain, grouped, decimals)
	case isGrouped:
		return grouped.scale(decimals)
	case isPlain:
		return plain.scale(decimals)
	case exponent.MatchString(text):
		return 0, errors.New("is in scientific notation, so a spreadsheet may have rounded it; " +
			"format the column as plain numbers")
	case strings.HasPrefix(text, "-") && len(text) > 1:
		return 0, errors.New("must not be negative")
	}
	return 0, errors.New("is not a number")
}

// resolveAmbiguous reads a number with one separator, such as "1,299". The separator may be a decimal mark or a
// thousands separator. The function decides from two facts: how many decimal places are allowed, and which decimal mark
// the file normally uses. If the meaning is still unclear, it returns an error.
func (r Reader) resolveAmbiguous(text string, plain, grouped decimal, decimals int) (int64, error) {
	usualDecimalMark := r.hasUsualDecimalMark(text)
	couldBeWhole := usualDecimalMark && plain.fraction == "000" // "1.000" may mean 1 or 1000
	switch {
	case decimals == 3 && usualDecimalMark:
		return plain.scale(decimals)
	case decimals == 0 && !couldBeWhole:
		return grouped.scale(decimals)
	}
	advice := fmt.Sprintf("is ambiguous; write %s if the separator marks thousands", grouped.whole)
	fraction := strings.TrimRight(plain.fraction, "0")
	if len(fraction) > decimals {
		return 0, fmt.Errorf("%s; otherwise, write a price with at most %d decimal places", advice, decimals)
	}
	mark := "."
	if r.DecimalComma {
		mark = ","
	}
	return 0, fmt.Errorf("%s, or %s if the separator is a decimal mark",
		advice, strings.TrimSuffix(plain.whole+mark+fraction, mark))
}

// withASCIIDigits replaces full-width characters, as in "１９．９９", with the usual characters. It also removes
// invisible formatting characters. It returns an error if the text contains a digit of another script.
func withASCIIDigits(text string) (string, error) {
	var visible strings.Builder
	for _, c := range width.Fold.String(text) {
		if c > unicode.MaxASCII && unicode.IsDigit(c) {
			return "", fmt.Errorf("contains the digit %q; write the number with the digits 0 to 9", c)
		}
		if !unicode.Is(unicode.Cf, c) {
			visible.WriteRune(c)
		}
	}
	return visible.String(), nil
}

// Type "decimal" contains the digits before and after a number's decimal mark.
type decimal struct{ whole, fraction string }

// parsePlain parses a number that has no thousands separators.
func parsePlain(text string) (decimal, bool) {
	match := plainNumber.FindStringSubmatch(text)
	if match == nil || text == "" {
		return decimal{}, false
	}
	return decimal{whole: match[1], fraction: match[2]}, true
}

// parseGrouped parses a number that has thousands separators.
func parseGrouped(text string) (decimal, bool) {
	match := groupedNumber.FindStringSubmatch(text)
	if match == nil {
		return decimal{}, false
	}
	groups, decimalMark, fraction := match[1], match[2], match[3]
	if decimalMark != "" && strings.Contains(groups, decimalMark) {
		// The same character cannot be both the thousands separator and the decimal mark.
		return decimal{}, false
	}
	return decimal{whole: nonDigit.ReplaceAllString(groups, ""), fraction: fraction}, true
}

// roundingError matches the digits after a number's last allowed decimal place, if these digits are only the rounding
// error of a floating-point number. Examples are the last digits of 19.900000000001 and of 35.949999999999. The
// difference from the intended number is then at most a millionth of the last allowed decimal place.
var roundingError = regexp.MustCompile(`^(0{6}|9{6})`)

// The scale method returns the number multiplied by 10^decimals. If the result is not a whole number, apart from a
// [roundingError], the method returns an error.
func (d decimal) scale(decimals int) (int64, error) {
	fraction := d.fraction + strings.Repeat("0", decimals)
	allowed, extra := fraction[:decimals], strings.TrimRight(fraction[decimals:], "0")
	if extra != "" && !roundingError.MatchString(extra) {
		if decimals == 0 {
			return 0, errors.New("must be a whole number")
		}
		return 0, fmt.Errorf("has more than %d decimal places", decimals)
	}
	n, err := strconv.ParseInt("0"+d.whole+allowed, 10, 64)
	if err != nil || n == math.MaxInt64 {
		return 0, errors.New("is too large")
	}
	if strings.HasPrefix(extra, "9") {
		n++
	}
	return n, nil
}
