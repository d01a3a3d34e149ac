package salefile

import (
	"fmt"
	"html"
	"regexp"
	"strings"
)

var (
	wooColumns = regexp.MustCompile(`^(in_stock$|low_stock_amount$|date_sale_price_|download_|attribute_\d|meta_)`)
	// wooEscape matches an apostrophe at the start of a value. WooCommerce adds this apostrophe to stop spreadsheets
	// from treating the value as a formula.
	wooEscape = regexp.MustCompile(`^'([=+@-])`)
	// wooDash matches the dash in a variation's name, such as "Parka - S". The dash separates the product's name from
	// the attributes.
	wooDash = regexp.MustCompile(` [-–—] `)
)

// wooCommerce returns the rules for the CSV export of WooCommerce's Products page. A product with variations has one
// parent row, and one more row for each variation.
func wooCommerce() shopExport {
	return shopExport{
		system:      "WooCommerce",
		isOwnColumn: keyMatches(wooColumns),
		skipReason:  wooParent,
		adapt:       adaptWoo,
		offerKey:    "sale_price",
	}
}

// wooType returns the row's product type, which is the first word of a list such as "variation, downloadable, virtual".
func wooType(t *table, r row) string {
	first, _, _ := strings.Cut(t.value(r, "type"), ",")
	return strings.ToLower(first)
}

func wooParent(t *table, r row) string {
	switch wooType(t, r) {
	case "variable", "variable-subscription", "grouped":
		return "the product is only the parent of other products"
	case "external":
		return "the product is sold on another site"
	}
	return ""
}

func adaptWoo(t *table, r row, f *fields) {
	for _, field := range []string{"sku", "name"} {
		f.set(field, wooEscape.ReplaceAllString(f.text(field, optional), "$1"))
	}
	if f.text("stock", optional) == "parent" {
		// The variations share the stock of their parent product. Treat the stock as missing, because giving the whole
		// shared stock to each variation would oversell the product.
		f.set("stock", "")
		f.reader.noteRow(f.line,
			"this variation shares the stock of its parent product, but each item needs its own stock")
	}

	// If a variation has many attributes, WooCommerce omits them from the variation's name. Add the attributes to the
	// name, so that buyers can distinguish the variations.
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
		key := fmt.Sprintf("attribute_%d_value_s", n) // matches a heading such as "Attribute 1 value(s)"
		if !t.has(key) {
			return values
		}
		if value := t.value(r, key); value != "" {
			values = append(values, strings.ReplaceAll(value, `\,`, ","))
		}
	}
}
