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

// Names reports whether a word is the currency's code, or its sign at home or abroad.
func Names(word, code string) bool {
	word = normalize(word)
	return slices.ContainsFunc(signsOf(code), func(sign string) bool { return normalize(sign) == word })
}

var (
	wordOrSign = regexp.MustCompile(`\pL*\p{Sc}|\pL+`)
	// alsoAWord matches the codes that count as codes only in capitals.
	alsoAWord = regexp.MustCompile(`^(ALL|BAM|BOB|CHE|COP|CUP|GEL|MAD|MOP|PEN|RON|RUB|SOS|TOP|TRY)$`)
)

// NamesAnother reports whether text has the code or sign of some other currency in it.
func NamesAnother(text, code string) bool {
	return slices.ContainsFunc(wordOrSign.FindAllString(text, -1), func(word string) bool {
		if capitals := strings.ToUpper(word); !alsoAWord.MatchString(capitals) {
			word = capitals
		}
		namesACurrency := currency.IsValid(word) || strings.ContainsFunc(word, isCurrencySign)
		return namesACurrency && !Names(word, code)
	})
}

// signsOf returns what people write beside an amount of the currency.
func signsOf(code string) []string {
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
	signs := append(strings.Fields(informal[code]), code)

	country := code[:min(2, len(code))] // a currency's code begins with its country's
	homeLanguage, _ := language.Make("und-" + country).Base()
	for _, locale := range []string{"en", homeLanguage.String() + "-" + country} {
		sign, _ := currency.GetSymbol(code, currency.NewLocale(locale))
		signs = append(signs, sign)
	}
	return signs
}

// normalize makes signs equal that differ only in width, letter case, marks of
// writing direction or a final point.
func normalize(sign string) string {
	sign = norm.NFKC.String(sign)
	sign = strings.TrimFunc(sign, isBlank)
	sign = strings.TrimSuffix(sign, ".")
	return strings.ToLower(sign)
}

func isCurrencySign(c rune) bool { return unicode.Is(unicode.Sc, c) }

func isBlank(c rune) bool { return unicode.IsSpace(c) || unicode.Is(unicode.Cf, c) }
