package salefile

import (
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// shopifyColumns matches the Shopify columns to ignore, such as "Price / International". These columns describe other
// markets, other sales channels, prices by weight or volume, and the options of a variant.
var shopifyColumns = regexp.MustCompile(`(?i)^((price|included|google shopping) / |unit price |option\d )`)

// shopify returns the rules for Shopify's product export, with either the older headings (Handle, Variant SKU) or the
// current headings (URL handle, SKU). Each row describes a product variant or adds a picture to a product. Only a
// product's first row contains the product's title and status.
func shopify(t *table) shopExport {
	handleOf := func(r row) string {
		const maxHandleBytes = 255 // Shopify's own limit
		key := keyOf(norm.NFKC.String(t.value(r, "handle", "url_handle")))
		return strings.Clone(key[:min(len(key), maxHandleBytes)])
	}
	firstRows := map[string]*row{}
	for i, r := range t.rows {
		if handleOf(r) != "" && t.value(r, "title") != "" {
			firstRows[handleOf(r)] = &t.rows[i]
		}
	}
	return shopExport{
		system:      "Shopify",
		isOwnColumn: shopifyColumns.MatchString,
		noStockHint: "Shopify does not export the stock if the shop has several locations",
		skipReason:  shopifyPicture,
		adapt: func(t *table, r row, f *fields) {
			product, found := firstRows[handleOf(r)]
			if !found || t.value(r, "title") != "" {
				product = &r
			}
			adaptShopify(t, *product, r, f)
		},
	}
}

func shopifyPicture(t *table, r row) string {
	variant := t.value(r, "title") +
		t.value(r, "option1_value") +
		t.value(r, "variant_sku", "sku") +
		t.value(r, "variant_price", "price") +
		t.value(r, "variant_inventory_qty", "inventory_quantity")
	if variant == "" && t.value(r, "handle", "url_handle") != "" {
		return "the row only adds a picture"
	}
	return ""
}

func adaptShopify(t *table, product, variant row, f *fields) {
	// Shopify puts an apostrophe in front of a SKU, so that spreadsheets treat the SKU as text.
	f.set("sku", strings.TrimPrefix(f.text("sku", optional), "'"))

	if keyOf(t.columns["name"].heading) == "title" {
		var options []string
		for _, key := range []string{"option1_value", "option2_value", "option3_value"} {
			option := strings.TrimPrefix(t.value(variant, key), "'")
			if option != "" && option != "Default Title" {
				options = append(options, option)
			}
		}
		title := t.value(product, "title")
		if title == "" && f.has("sku") {
			title = t.value(variant, "handle", "url_handle")
			f.reader.noteRow(f.line, "no row has the product's title, "+
				"so the product's name from its Shopify URL (the \"handle\") is used instead")
		}
		f.set("name", variantName(title, options))
	}

	status := strings.ToLower(t.value(product, "status"))
	published := strings.ToLower(t.value(product, "published", "published_on_online_store"))
	if status == "draft" || status == "archived" || published == "false" {
		noteUnpublished(f)
	}
}
