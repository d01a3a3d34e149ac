package money

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var (
	// priceParts splits a price into three groups: the text before the number, the number, and the text after it.
	priceParts = regexp.MustCompile(`^(\D*)(\d(?:.*\d)?)(\D*)$`)
	// abbreviation matches a currency symbol that ends with a point, as in the prices "Rs.500" and "S/.50".
	abbreviation = regexp.MustCompile(`^(\pL{2,}|S/)\.$`)
	// noFraction matches the ending that means "no cents" in prices such as "199,-" and "500/-".
	noFraction = regexp.MustCompile(`^[.,/][-–—]+`)
)

// Price parses a price, and returns it in minor units. The text may include the currency's code or symbol. Each error
// message is an incomplete sentence, such as "is not a number". The caller must put the name of the price field before
// the message.
func (r Reader) Price(text, code string) (int64, error) {
	decimals, known := Decimals(code)
	if !known {
		return 0, fmt.Errorf("cannot be read, because %s is not an ISO 4217 currency code", code)
	}
	text, err := withASCIIDigits(text)
	if err != nil {
		return 0, err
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
		return 0, fmt.Errorf("is ambiguous; remove the currency symbol, and write either %s or 0.%s", number, number)
	case strings.EqualFold(after, "k"): // "k" is the symbol of some currencies, but it can also mean "thousand"
		return 0, fmt.Errorf(`is ambiguous, because "k" may mean thousands of %s; write the full number without "k"`,
			code)
	}
	for _, symbol := range []string{before, after} {
		symbol = strings.TrimFunc(symbol, isBlank)
		if symbol != "" && !IsCodeOrSymbol(symbol, code) {
			return 0, fmt.Errorf("contains %q, which is not a known symbol for %s; write only the number",
				symbol, code)
		}
	}
	return r.read(number, decimals)
}

// endsInAmbiguousMark reports whether the text before the digits ends with a point or a comma that has two possible
// meanings. In "$.50", the point is a decimal mark, and the price is half a dollar. But some people write a point after
// a currency symbol, as after an abbreviation. For them, "₹.50" means fifty rupees.
func endsInAmbiguousMark(before, code string) bool {
	endsInMark := strings.HasSuffix(before, ".") || strings.HasSuffix(before, ",")
	isAbbreviation := abbreviation.MatchString(before) && !strings.EqualFold(before, code+".")
	return endsInMark && !isAbbreviation
}
