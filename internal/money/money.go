// Package money parses and formats amounts of money in the notations that people use. It never uses floating-point
// numbers, so all results are exact.
package money

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/bojanz/currency"
)

// Decimals returns the number of decimal places of a currency, such as 2 for EUR. For an unknown currency code, it
// returns 0 and false.
func Decimals(code string) (int, bool) {
	digits, known := currency.GetDigits(code)
	return int(digits), known
}

// Format formats an amount that is given in minor units. For example, 1999 in EUR becomes "19.99 EUR".
func Format(minor int64, code string) string {
	return formatDigits(strconv.FormatInt(minor, 10), code)
}

// FormatSum is like [Format], for an amount that may be too large for an int64. The String method of the argument
// "minor" must return only digits.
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
