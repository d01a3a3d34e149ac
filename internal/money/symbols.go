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

// IsCodeOrSymbol reports whether a word is the currency's code, or its sign at home or abroad.
func IsCodeOrSymbol(word, code string) bool {
	word = normalize(word)
	return slices.ContainsFunc(symbolsOf(code), func(symbol string) bool { return normalize(symbol) == word })
}

var (
	wordOrSymbol = regexp.MustCompile(`\pL*\p{Sc}|\pL+`)
	// alsoAWord matches the codes that count as codes only in capitals.
	alsoAWord = regexp.MustCompile(`^(ALL|BAM|BOB|CHE|COP|CUP|GEL|MAD|MOP|PEN|RON|RUB|SOS|TOP|TRY)$`)
)

// MentionsOtherCurrency reports whether text has the code or sign of some other currency in it.
func MentionsOtherCurrency(text, code string) bool {
	return slices.ContainsFunc(wordOrSymbol.FindAllString(text, -1), func(word string) bool {
		if capitals := strings.ToUpper(word); !alsoAWord.MatchString(capitals) {
			word = capitals
		}
		isCurrency := currency.IsValid(word) || strings.ContainsFunc(word, isCurrencySymbol)
		return isCurrency && !IsCodeOrSymbol(word, code)
	})
}

// symbolsOf returns what people write beside an amount of the currency.
func symbolsOf(code string) []string {
	// These are common, but missing from the library's tables.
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

	country := code[:min(2, len(code))] // a currency's code begins with its country's
	homeLanguage, _ := language.Make("und-" + country).Base()
	for _, locale := range []string{"en", homeLanguage.String() + "-" + country} {
		symbol, _ := currency.GetSymbol(code, currency.NewLocale(locale))
		symbols = append(symbols, symbol)
	}
	return symbols
}

// normalize makes signs equal that differ only in width, letter case, marks of
// writing direction or a final point.
func normalize(symbol string) string {
	symbol = norm.NFKC.String(symbol)
	symbol = strings.TrimFunc(symbol, isBlank)
	symbol = strings.TrimSuffix(symbol, ".")
	return strings.ToLower(symbol)
}

func isCurrencySymbol(c rune) bool { return unicode.Is(unicode.Sc, c) }

func isBlank(c rune) bool { return unicode.IsSpace(c) || unicode.Is(unicode.Cf, c) }
