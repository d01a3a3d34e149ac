// Package money reads and writes amounts as people do, exactly: no floating
// point is involved.
package money

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/bojanz/currency"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"

	"doorbuster/sale"
)

// Decimals returns how many digits of a currency are its minor unit, and whether
// the currency is known. An unknown one has none.
func Decimals(code string) (int, bool) {
	digits, known := currency.GetDigits(code)
	return int(digits), known
}

// Format words an amount that is given in minor units, as in "19.99 EUR".
func Format[T int64 | sale.Sum](minor T, code string) string {
	digits := fmt.Sprint(minor)
	if decimals, _ := Decimals(code); decimals > 0 {
		digits = strings.Repeat("0", max(0, decimals+1-len(digits))) + digits
		digits = digits[:len(digits)-decimals] + "." + digits[len(digits)-decimals:]
	}
	return digits + " " + code
}

// Names reports whether a word is the currency's code, or its sign at home or abroad.
func Names(word, code string) bool {
	plain := func(sign string) string { return strings.ToLower(strings.TrimSuffix(norm.NFKC.String(sign), ".")) }
	country := code[:min(2, len(code))]
	home, _ := language.Make("und-" + country).Base()
	signs := []string{code, map[string]string{"JPY": "円", "CNY": "元", "KRW": "원", "EUR": "euro"}[code]}
	for _, locale := range []string{"en", home.String() + "-" + country} {
		sign, _ := currency.GetSymbol(code, currency.NewLocale(locale))
		signs = append(signs, sign)
	}
	return slices.ContainsFunc(signs, func(sign string) bool { return plain(sign) == plain(word) })
}

// NamesAnother reports whether text has the code or sign of some other currency in it.
func NamesAnother(text, code string) bool {
	return slices.ContainsFunc(strings.Fields(text), func(word string) bool {
		return !Names(word, code) && (currency.IsValid(word) || strings.ContainsFunc(word, func(c rune) bool { return unicode.Is(unicode.Sc, c) }))
	})
}

// Reader reads the numbers of one file.
type Reader struct {
	// DecimalComma says that the file comes from where 19,99 is usual. It only
	// settles what would otherwise be in doubt.
	DecimalComma bool
}

// Price returns a price in minor units. It may carry the currency's code or sign.
func (r Reader) Price(text, code string) (int64, error) {
	decimals, known := Decimals(code)
	if !known {
		return 0, fmt.Errorf("cannot be converted, since the decimals of %s are not known; give price_minor", code)
	}
	isSign := func(c rune) bool { return unicode.IsLetter(c) || unicode.Is(unicode.Sc, c) || unicode.IsSpace(c) }
	number := strings.TrimFunc(text, isSign)
	sign := strings.TrimSpace(strings.Replace(text, number, "", 1))
	if number != "" && sign != "" && !Names(sign, code) {
		return 0, fmt.Errorf("has %q, which is not known as a sign of %s; write the number alone", sign, code)
	}
	return r.read(number, decimals)
}

// Count returns a whole number.
func (r Reader) Count(text string) (int64, error) { return r.read(text, 0) }

var (
	// A number is digits, which may be in groups, and then perhaps a fraction.
	plainNumber   = regexp.MustCompile(`^(\d*)(?:[.,](\d+))?$`)
	groupedNumber = regexp.MustCompile(`^([1-9]\d{0,2}(?:([.,'’ \x{a0}\x{202f}\x{2009}])\d{3})+|[1-9]\d?(?:,\d\d)+(,)\d{3})(?:([.,])(\d+))?$`)
	exponent      = regexp.MustCompile(`^[\d.,]+[eE][+-]?\d+$`)
	nonDigit      = regexp.MustCompile(`\D`)
)

func (r Reader) read(text string, decimals int) (int64, error) {
	text = strings.TrimPrefix(text, "+")
	plain, grouped := plainNumber.FindStringSubmatch(text), groupedNumber.FindStringSubmatch(text)
	if grouped != nil && grouped[4] != "" && strings.Contains(grouped[1], grouped[4]) {
		grouped = nil // one mark cannot do both jobs
	}
	if plain != nil && grouped != nil { // as in 1,299
		usualDecimalMark := (grouped[2] == ",") == r.DecimalComma
		switch {
		case decimals == 3 && usualDecimalMark:
			grouped = nil
		case decimals == 0 && (!usualDecimalMark || plain[2] != "000"):
		default:
			return 0, fmt.Errorf("is ambiguous: write %s if it is in the thousands, or else %s0", plain[1]+plain[2], text)
		}
	}
	switch {
	case grouped != nil:
		return scale(nonDigit.ReplaceAllString(grouped[1], ""), grouped[5], decimals)
	case plain != nil && text != "":
		return scale(plain[1], plain[2], decimals)
	case exponent.MatchString(text):
		return 0, errors.New("is in scientific notation, which may have rounded it; format the column as plain numbers")
	case strings.HasPrefix(text, "-") && len(text) > 1:
		return 0, errors.New("must not be negative")
	}
	return 0, errors.New("is not a number")
}

func scale(whole, fraction string, decimals int) (int64, error) {
	switch fraction = strings.TrimRight(fraction, "0"); {
	case len(fraction) > decimals && decimals == 0:
		return 0, errors.New("must be a whole number")
	case len(fraction) > decimals:
		return 0, fmt.Errorf("has more than %d decimals", decimals)
	}
	n, err := strconv.ParseInt("0"+whole+fraction+strings.Repeat("0", decimals-len(fraction)), 10, 64)
	if err != nil {
		return 0, errors.New("is too large")
	}
	return n, nil
}
