// Package money reads and writes amounts as people do, exactly: no floating
// point is involved.
package money

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/bojanz/currency"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"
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

// Names reports whether a word is the currency's code, or its sign at home or abroad.
func Names(word, code string) bool {
	word = normalize(word)
	return slices.ContainsFunc(signsOf(code), func(sign string) bool { return normalize(sign) == word })
}

// NamesAnother reports whether text has the code or sign of some other currency in it.
func NamesAnother(text, code string) bool {
	return slices.ContainsFunc(strings.Fields(text), func(word string) bool {
		namesACurrency := currency.IsValid(word) || strings.ContainsFunc(word, isCurrencySign)
		return namesACurrency && !Names(word, code)
	})
}

// signsOf returns what people write beside an amount of the currency.
func signsOf(code string) []string {
	words := map[string]string{"JPY": "円", "CNY": "元", "KRW": "원", "EUR": "euro"}
	signs := []string{code, words[code]}

	country := code[:min(2, len(code))] // a currency's code begins with its country's
	homeLanguage, _ := language.Make("und-" + country).Base()
	for _, locale := range []string{"en", homeLanguage.String() + "-" + country} {
		sign, _ := currency.GetSymbol(code, currency.NewLocale(locale))
		signs = append(signs, sign)
	}
	return signs
}

// normalize makes signs equal that differ only in width, letter case or a final point.
func normalize(sign string) string {
	sign = norm.NFKC.String(sign)
	sign = strings.TrimSuffix(sign, ".")
	return strings.ToLower(sign)
}

func isCurrencySign(c rune) bool { return unicode.Is(unicode.Sc, c) }
