package salefile

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/width"

	"doorbuster/internal/money"
)

// Type "meaning" says which field of an item, such as "price", a column heading refers to. If the heading is not
// recognised, "field" is empty. If the heading only resembles the field's name, "certain" is false. A column with an
// uncertain heading is used only if the user chooses it with --column.
type meaning struct {
	field   string
	certain bool
}

// knownHeadings takes the name of an item's field, such as "price". It returns the column headings that certainly mean
// this field. The headings are in snake case, and the preferred heading comes first.
func knownHeadings(field string) []string {
	others := map[string]string{
		"sku":             "variant_sku",
		"name":            "title product product_name item_name product_title item_title article_name display_name",
		"price":           "unit_price variant_price regular_price",
		"stock":           "quantity qty variant_inventory_qty inventory_quantity",
		"limit_per_buyer": "limit",
		"currency":        "currency_code",
		"pools":           "pool",
		"image_url":       "image_link picture_url",
	}
	return append([]string{field}, strings.Fields(others[field])...)
}

var (
	camelCaseBoundary = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	word              = regexp.MustCompile(`[\pL\pN]*\p{Sc}|[\pL\pN]+|%`)
	brackets          = regexp.MustCompile(`\s*[(\[].*[)\]]$`)
)

// wordsOf splits a heading into lower-case words. For example, "salePrice (EUR)" becomes "sale", "price" and "eur".
func wordsOf(heading string) []string {
	return word.FindAllString(strings.ToLower(splitCamelCase(width.Fold.String(heading))), -1)
}

func splitCamelCase(heading string) string {
	return camelCaseBoundary.ReplaceAllString(heading, "$1 $2")
}

// keyOf returns a heading's key, which is the heading in snake case. For example, "Option1 Value" becomes
// "option1_value".
func keyOf(heading string) string { return strings.Join(wordsOf(heading), "_") }

// anyWord returns a regexp that matches any snake-case heading that contains one of the words. The argument is a list
// of regexp patterns, separated by "|".
func anyWord(words string) *regexp.Regexp { return regexp.MustCompile(`(^|_)(` + words + `)(_|$)`) }

var (
	// These patterns match words that are ignored in the heading of a price column or a stock column. For example,
	// "Price incl. VAT" is treated like "Price". The values in the column are not adjusted for these words, so no tax
	// is added or removed.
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

	// These patterns recognise misleading headings. For example, "Cost price" is not the selling price, "Low stock" is
	// not the stock, and "Download limit" is not the limit per buyer.
	otherPrice = anyWord(`cost|wholesale|purchase|supplier|compare|msrp|rrp|map|was|old|original|shipping|measure`)
	otherStock = anyWord(`min\w*|low|reorder|safety|threshold|value|increments?|pack|per|sold|id|code|location`)
	otherLimit = anyWord(`downloads?|weight|age|length|width|height|size|stock`)
)

// meaningOf returns the field that a heading refers to. meaningOf needs the sale's currency to recognise headings such
// as "Price (EUR)".
func meaningOf(heading, currency string) meaning {
	if len(heading) > maxHeadingBytes || metadataHeading.MatchString(heading) {
		return meaning{}
	}
	for _, field := range columnFields() {
		if rankOf(heading, field, currency) >= 0 {
			return meaning{field: field, certain: true}
		}
	}
	return meaning{field: guessField(keyOf(heading))}
}

// rankOf returns the position of a column heading among the [knownHeadings] for an item's field, such as "price". The
// result is 0 for the preferred heading, and -1 for a heading that is not in the list.
func rankOf(heading, field, currency string) int {
	words := wordsOf(heading)
	switch field {
	case "price", "regular_price":
		words = priceWordsOf(heading, currency)
	case "stock":
		// Remove filler words, so that a heading such as "Units in stock" becomes "stock". But do not shorten a heading
		// that starts with "in". A column named "In stock" often contains "yes" or "no", not a number.
		if len(words) > 0 && words[0] != "in" {
			words = slices.DeleteFunc(words, besideCount.MatchString)
		}
	default:
		words = wordsOf(brackets.ReplaceAllString(heading, ""))
	}
	return slices.Index(knownHeadings(field), strings.Join(words, "_"))
}

// priceWordsOf is like [wordsOf], but leaves out the sale's currency and words such as "incl. VAT".
func priceWordsOf(heading, currency string) []string {
	return slices.DeleteFunc(wordsOf(heading), func(word string) bool {
		return besidePrice.MatchString(word) || money.IsCodeOrSymbol(word, currency)
	})
}

// guessField guesses the item field from the words in an unknown heading. It returns "" if no field fits.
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
