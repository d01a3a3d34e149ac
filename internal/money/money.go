// Package money reads and writes amounts as people do, exactly: no floating
// point is involved.
package money

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/bojanz/currency"
)

// Decimals returns how many digits of a currency are its minor unit, and whether
// the currency is known. An unknown one has none.
func Decimals(code string) (int, bool) {
	digits, known := currency.GetDigits(code)
	return int(digits), known
}

// Format writes an amount that is given in minor units, as in "19.99 EUR".
func Format(minor int64, code string) string {
	return formatDigits(strconv.FormatInt(minor, 10), code)
}

// FormatSum is [Format] for an amount that may outgrow an int64. Its String must
// return only digits.
func FormatSum(minor fmt.Stringer, code string) string {
	return formatDigits(minor.String(), code)
}

func formatDigits(digits, code string) string {
	decimals, _ := Decimals(code)
	if decimals == 0 {
		return digits + " " + code
	}
	leadingZeros := max(0, decimals+1-len(digits))
	digits = strings.Repeat("0", leadingZeros) + digits
	point := len(digits) - decimals
	return digits[:point] + "." + digits[point:] + " " + code
}
