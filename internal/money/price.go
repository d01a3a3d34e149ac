package money

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var (
	// priceParts parts a price into its digits and what stands on each side of them.
	priceParts = regexp.MustCompile(`^(\D*)(\d(?:.*\d)?)(\D*)$`)
	// abbreviation matches a sign that people end with a point, as in Rs.500 or S/.50.
	abbreviation = regexp.MustCompile(`^(\pL{2,}|S/)\.$`)
	// noFraction matches the dash that stands for no cents, as in 199,- or 500/-.
	noFraction = regexp.MustCompile(`^[.,/][-–—]+`)
)

// Price returns a price in minor units. It may carry the currency's code or sign.
func (r Reader) Price(text, code string) (int64, error) {
	decimals, known := Decimals(code)
	if !known {
		return 0, fmt.Errorf("cannot be converted, since %s is not a currency of ISO 4217", code)
	}
	match := priceParts.FindStringSubmatch(text)
	if match == nil {
		return 0, errors.New("is not a number")
	}
	before, number, after := match[1], match[2], match[3]
	after = noFraction.ReplaceAllString(after, "")

	switch {
	case strings.ContainsAny(before, "-−(") || strings.ContainsAny(after, "-−"):
		return 0, errors.New("must not be negative")
	case before == "." || before == "," || before == "+":
		number = before + number
		before = ""
	case endsInAmbiguousMark(before, code):
		return 0, fmt.Errorf("is ambiguous: write %s or 0.%s, without the sign", number, number)
	case strings.EqualFold(after, "k"): // the sign of some currencies, but also a thousand
		return 0, fmt.Errorf("may be in thousands of %s; write the whole number alone", code)
	}
	for _, symbol := range []string{before, after} {
		symbol = strings.TrimFunc(symbol, isBlank)
		if symbol != "" && !IsCodeOrSymbol(symbol, code) {
			return 0, fmt.Errorf("has %q, which is not known as a sign of %s; write the number alone", symbol, code)
		}
	}
	return r.read(number, decimals)
}

// endsInAmbiguousMark reports whether what stands before the digits ends in a mark that
// may be the sign's or the number's: $.50 is half a dollar, but ₹.50 is fifty rupees.
func endsInAmbiguousMark(before, code string) bool {
	endsInMark := strings.HasSuffix(before, ".") || strings.HasSuffix(before, ",")
	isAbbreviation := abbreviation.MatchString(before) && !strings.EqualFold(before, code+".")
	return endsInMark && !isAbbreviation
}
