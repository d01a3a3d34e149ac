package salefile

import (
	"regexp"
	"slices"
	"strings"

	"doorbuster/internal/money"
)

// meaning is the field that a heading stands for, if any. A heading that only
// looks like the field is not certain, and is never read unless the user says so.
type meaning struct {
	field   string
	certain bool
}

// knownHeadings returns the headings that are certain to be a field, the best first.
func knownHeadings(field string) []string {
	others := map[string]string{
		"sku":             "variant_sku",
		"name":            "title product product_name",
		"price":           "unit_price variant_price regular_price",
		"stock":           "quantity qty variant_inventory_qty inventory_quantity",
		"limit_per_buyer": "limit",
		"currency":        "currency_code",
		"pools":           "pool",
	}
	return append([]string{field}, strings.Fields(others[field])...)
}

var (
	camelCaseBoundary = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	word              = regexp.MustCompile(`[\pL\pN]*\p{Sc}|[\pL\pN]+|%`)
	brackets          = regexp.MustCompile(`\s*[(\[].*[)\]]$`)
)

// wordsOf parts "salePrice (EUR)" into sale, price and eur.
func wordsOf(heading string) []string {
	return word.FindAllString(strings.ToLower(splitCamelCase(heading)), -1)
}

func splitCamelCase(heading string) string {
	return camelCaseBoundary.ReplaceAllString(heading, "$1 $2")
}

// keyOf spells a heading as a field's name: "Option1 Value" is option1_value.
func keyOf(heading string) string { return strings.Join(wordsOf(heading), "_") }

// anyWord matches a key that has one of the words, which are patterns with | between them.
func anyWord(words string) *regexp.Regexp { return regexp.MustCompile(`(^|_)(` + words + `)(_|$)`) }

var (
	// These words say nothing that would change how a price or a count is read.
	besidePrice = anyWord(`in|incl?|including|included|excl?|excluding|excluded|vat|tax|gst|net|gross|each`)
	besideCount = anyWord(`in|units|pcs|pieces`)

	priceWord    = regexp.MustCompile(`price|preis|prix|precio|prezzo|prijs|preço|pris(_|$)`)
	offerWord    = anyWord(`sale|flash|deal|drop|offer|promo\w*|special|discount\w*|markdown|reduced|now`)
	stockWord    = anyWord(`\w*stock|\w*qty|\w*quantity|inventory|available|on_hand|units|allocat\w+|\w*bestand`)
	limitWord    = anyWord(`limits?|max\w*|per_(buyer|customer|person)`)
	currencyWord = anyWord(`currency\w*|ccy|währung|devise|moneda|valuta`)
	skuWord      = anyWord(`sku|code|reference|(item|article|part)_(number|no)`)
	poolWord     = anyWord(`pools?`)
	minorUnit    = anyWord(`cents?|pence|minor`)

	// These words make a column something else than what is charged, on sale or allowed.
	otherPrice = anyWord(`cost|wholesale|purchase|supplier|compare|msrp|rrp|map|was|old|original|shipping|measure`)
	otherStock = anyWord(`min\w*|low|reorder|safety|threshold|value|increments?|pack|per|sold|id|code|location`)
	otherLimit = anyWord(`downloads?|weight|age|length|width|height|size|stock`)
)

// meaningOf says what a heading stands for in a sale in that currency.
func meaningOf(heading, currency string) meaning {
	for _, field := range columnFields() {
		if rankOf(heading, field, currency) >= 0 {
			return meaning{field: field, certain: true}
		}
	}
	return meaning{field: guessField(keyOf(heading))}
}

// rankOf returns a heading's place among a field's known headings, or -1.
func rankOf(heading, field, currency string) int {
	words := wordsOf(heading)
	switch field {
	case "price":
		words = slices.DeleteFunc(words, func(word string) bool {
			return besidePrice.MatchString(word) || money.IsCodeOrSymbol(word, currency)
		})
	case "stock":
		if len(words) > 0 && words[0] != "in" { // "In stock" is often yes or no
			words = slices.DeleteFunc(words, besideCount.MatchString)
		}
	default:
		words = wordsOf(brackets.ReplaceAllString(heading, ""))
	}
	return slices.Index(knownHeadings(field), strings.Join(words, "_"))
}

// guessField returns the field that an unknown heading could be, or "".
func guessField(key string) string {
	isOtherPrice := otherPrice.MatchString(key) && !offerWord.MatchString(key)
	switch {
	case currencyWord.MatchString(key) && !isOtherPrice:
		return "currency"
	case priceWord.MatchString(key) && !isOtherPrice:
		return "price"
	case limitWord.MatchString(key) && !otherLimit.MatchString(key):
		return "limit_per_buyer"
	case stockWord.MatchString(key) && !otherStock.MatchString(key):
		return "stock"
	case offerWord.MatchString(key):
		return "price"
	case poolWord.MatchString(key):
		return "pools"
	case skuWord.MatchString(key):
		return "sku"
	}
	return ""
}
