package money

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/bojanz/currency"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"
)

// IsCodeOrSymbol reports whether word is the currency's code, its local symbol or its international symbol.
func IsCodeOrSymbol(word, code string) bool {
	word = normalize(word)
	return slices.ContainsFunc(symbolsOf(code), func(symbol string) bool { return normalize(symbol) == word })
}

var (
	wordOrSymbol = regexp.MustCompile(`\pL*\p{Sc}|\pL+`)
	// alsoAWord matches the currency codes that are also ordinary words, such as ALL and TOP. Such a word counts as a
	// currency code only if it is written in upper case.
	alsoAWord = regexp.MustCompile(`^(ALL|BAM|BOB|CHE|COP|CUP|GEL|MAD|MOP|PEN|RON|RUB|SOS|TOP|TRY)$`)
)

// MentionsOtherCurrency reports whether text contains the code or the symbol of a currency other than the given one.
func MentionsOtherCurrency(text, code string) bool {
	return slices.ContainsFunc(wordOrSymbol.FindAllString(text, -1), func(word string) bool {
		if capitals := strings.ToUpper(word); !alsoAWord.MatchString(capitals) {
			word = capitals
		}
		isCurrency := currency.IsValid(word) || strings.ContainsFunc(word, isCurrencySymbol)
		return isCurrency && !IsCodeOrSymbol(word, code)
	})
}

// symbolsOf returns the currency's code, and the symbols that people write next to an amount in that currency.
func symbolsOf(code string) []string {
	// These symbols are common, but the currency library does not list them.
	informal := map[string]string{
		"CHF": "Fr SFr",
		"CNY": "元",
		"EUR": "euro euros",
		"INR": "Rs",
		"JPY": "円",
		"KRW": "원",
		"LKR": "Rs",
		"NPR": "Rs",
		"VES": "Bs",
	}
	symbols := append(strings.Fields(informal[code]), code)

	country := code[:min(2, len(code))] // a currency code starts with a country code, such as US in USD
	homeLanguage, _ := language.Make("und-" + country).Base()
	for _, locale := range []string{"en", homeLanguage.String() + "-" + country} {
		symbol, _ := currency.GetSymbol(code, currency.NewLocale(locale))
		symbols = append(symbols, symbol)
	}
	return symbols
}

// normalize prepares a currency symbol for comparison. It converts full-width characters to normal width, and upper
// case to lower case. It also removes surrounding spaces, invisible text-direction marks and a "." at the end.
func normalize(symbol string) string {
	symbol = norm.NFKC.String(symbol)
	symbol = strings.TrimFunc(symbol, isBlank)
	symbol = strings.TrimSuffix(symbol, ".")
	return strings.ToLower(symbol)
}

func isCurrencySymbol(c rune) bool { return unicode.Is(unicode.Sc, c) }

func isBlank(c rune) bool { return unicode.IsSpace(c) || unicode.Is(unicode.Cf, c) }
