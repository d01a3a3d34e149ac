package money

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Reader reads the numbers of one file.
type Reader struct {
	// DecimalComma says that the file comes from where 19,99 is usual. It only
	// settles what would otherwise be in doubt.
	DecimalComma bool
}

// Count returns a whole number.
func (r Reader) Count(text string) (int64, error) {
	// Goods that are sold by weight have a stock such as 2.500.
	plain, isPlain := parsePlain(text)
	grouped, isGrouped := parseGrouped(text)
	if isPlain && isGrouped && r.hasUsualDecimalMark(text) {
		return 0, fmt.Errorf("is ambiguous: write %s if it is in the thousands, or else %s", grouped.whole, plain.whole)
	}
	return r.read(text, 0)
}

func (r Reader) hasUsualDecimalMark(text string) bool {
	return strings.Contains(text, ",") == r.DecimalComma
}

const (
	thousandsGroups = `[1-9]\d{0,2}(?:[.,'’ \x{a0}\x{202f}\x{2009}]\d{3})+` // 1,299,000
	indianGroups    = `[1-9]\d?(?:,\d\d)+,\d{3}`                            // 12,99,000
)

var (
	// A number is digits, which may be in groups, and then perhaps a fraction.
	plainNumber   = regexp.MustCompile(`^(\d*)(?:[.,](\d+))?$`)
	groupedNumber = regexp.MustCompile(`^(` + thousandsGroups + `|` + indianGroups + `)(?:([.,])(\d+))?$`)
	exponent      = regexp.MustCompile(`^[\d.,]+[eE][+-]?\d+$`)
	nonDigit      = regexp.MustCompile(`\D`)
)

// read returns a number in units of its last allowed decimal.
func (r Reader) read(text string, decimals int) (int64, error) {
	text = strings.TrimPrefix(text, "+")
	plain, isPlain := parsePlain(text)
	grouped, isGrouped := parseGrouped(text)
	switch {
	case isPlain && isGrouped:
		return r.resolveAmbiguous(text, plain, grouped, decimals)
	case isGrouped:
		return grouped.scale(decimals)
	case isPlain:
		return plain.scale(decimals)
	case exponent.MatchString(text):
		return 0, errors.New("is in scientific notation, which may have rounded it; format the column as plain numbers")
	case strings.HasPrefix(text, "-") && len(text) > 1:
		return 0, errors.New("must not be negative")
	}
	return 0, errors.New("is not a number")
}

// resolveAmbiguous settles a number such as 1,299, whose one mark may start a fraction or a
// group of thousands.
func (r Reader) resolveAmbiguous(text string, plain, grouped decimal, decimals int) (int64, error) {
	usualDecimalMark := r.hasUsualDecimalMark(text)
	couldBeWhole := usualDecimalMark && plain.fraction == "000" // 1.000 may be one
	switch {
	case decimals == 3 && usualDecimalMark:
		return plain.scale(decimals)
	case decimals == 0 && !couldBeWhole:
		return grouped.scale(decimals)
	}
	return 0, fmt.Errorf("is ambiguous: write %s if it is in the thousands, or else %s0", grouped.whole, text)
}

// decimal is the digits before and after a number's decimal mark.
type decimal struct{ whole, fraction string }

// parsePlain reads a number whose digits are not in groups.
func parsePlain(text string) (decimal, bool) {
	match := plainNumber.FindStringSubmatch(text)
	if match == nil || text == "" {
		return decimal{}, false
	}
	return decimal{whole: match[1], fraction: match[2]}, true
}

// parseGrouped reads a number whose whole part is in groups.
func parseGrouped(text string) (decimal, bool) {
	match := groupedNumber.FindStringSubmatch(text)
	if match == nil {
		return decimal{}, false
	}
	groups, decimalMark, fraction := match[1], match[2], match[3]
	if decimalMark != "" && strings.Contains(groups, decimalMark) {
		return decimal{}, false // one mark cannot both part the groups and start the fraction
	}
	return decimal{whole: nonDigit.ReplaceAllString(groups, ""), fraction: fraction}, true
}

// scale moves the decimal mark that many places to the right. It never rounds.
func (d decimal) scale(decimals int) (int64, error) {
	fraction := strings.TrimRight(d.fraction, "0")
	if len(fraction) > decimals {
		if decimals == 0 {
			return 0, errors.New("must be a whole number")
		}
		return 0, fmt.Errorf("has more than %d decimals", decimals)
	}
	fraction += strings.Repeat("0", decimals-len(fraction))
	n, err := strconv.ParseInt("0"+d.whole+fraction, 10, 64)
	if err != nil {
		return 0, errors.New("is too large")
	}
	return n, nil
}
