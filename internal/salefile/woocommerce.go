package salefile

import (
	"fmt"
	"html"
	"regexp"
	"strings"
)

var (
	wooColumns = regexp.MustCompile(`^(in_stock$|low_stock_amount$|date_sale_price_|download_|attribute_\d|meta_)`)
	// wooEscape matches the apostrophe that keeps a spreadsheet from seeing a formula.
	wooEscape = regexp.MustCompile(`^'([=+@-])`)
	// wooDash matches what stands between a variation's product and its attributes.
	wooDash = regexp.MustCompile(` [-–—] `)
)

// wooCommerce reads the export of its Products page. A product with variations has a
// row of its own, beside theirs.
func wooCommerce() shopExport {
	return shopExport{system: "WooCommerce", isOwnColumn: keyMatches(wooColumns), skipReason: wooParent, adapt: adaptWoo}
}

// wooType returns the first of a list such as "variation, downloadable, virtual".
func wooType(t *table, r row) string {
	first, _, _ := strings.Cut(t.value(r, "type"), ",")
	return strings.ToLower(first)
}

func wooParent(t *table, r row) string {
	switch wooType(t, r) {
	case "variable", "variable-subscription", "grouped":
		return "the parent of other products"
	case "external":
		return "sold on another site"
	}
	return ""
}

func adaptWoo(t *table, r row, f *fields) {
	for _, field := range []string{"sku", "name"} {
		f.set(field, wooEscape.ReplaceAllString(f.text(field, optional), "$1"))
	}
	if f.text("stock", optional) == "parent" {
		f.set("stock", "") // giving each variation the whole of a shared stock would oversell it
		f.reader.noteRow(f.line, "the stock is shared with other variations, and an item needs its own")
	}
	zeroBackorders(f)
	fallBackToRegular(t, r, f, "sale_price", "regular_price")

	// WooCommerce leaves a variation's attributes out of its name if there are many.
	name := html.UnescapeString(f.text("name", optional))
	if wooType(t, r) == "variation" && !wooDash.MatchString(name) {
		name = variantName(name, wooAttributes(t, r))
	}
	f.set("name", name)

	if published := t.value(r, "published"); published != "" && published != "1" {
		noteUnpublished(f)
	}
}

func wooAttributes(t *table, r row) []string {
	var values []string
	for n := 1; ; n++ {
		key := fmt.Sprintf("attribute_%d_value_s", n) // "Attribute 1 value(s)"
		if !t.has(key) {
			return values
		}
		if value := t.value(r, key); value != "" {
			values = append(values, strings.ReplaceAll(value, `\,`, ","))
		}
	}
}
