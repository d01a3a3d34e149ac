package salefile

import (
	"cmp"
	"regexp"
	"strings"
)

// shopExport is what is known of a shop system's files. The zero value is any other table.
type shopExport struct {
	system string
	// isOwnColumn reports whether a heading is the system's, and only looks like one of our fields.
	isOwnColumn func(heading string) bool
	// noStockHint says why it may come without a column for the stock.
	noStockHint string
	// skipReason says what a row is instead of an item, or returns "".
	skipReason func(t *table, r row) string
	// adapt turns a row's fields from the system's way of writing them into ours.
	adapt func(t *table, r row, f *fields)
}

// exportOf recognises an export by headings that a table made by hand would not have.
func exportOf(t *table) shopExport {
	switch {
	case t.has("url_handle", "variant_sku") || t.has("handle") && t.has("option1_value"):
		return shopify(t)
	case t.has("regular_price") && t.has("type", "in_stock", "visibility_in_catalog"):
		return wooCommerce()
	case t.has("attribute_set_code", "store_view_code") || t.has("attribute_set") && t.has("type"):
		return magento(t)
	}
	return shopExport{}
}

func (e shopExport) ignoresColumn(heading string) bool {
	return e.isOwnColumn != nil && e.isOwnColumn(heading)
}

func keyMatches(pattern *regexp.Regexp) func(heading string) bool {
	return func(heading string) bool { return pattern.MatchString(keyOf(heading)) }
}

// missingColumnHint returns what to add to the fault that a field has no column.
func (e shopExport) missingColumnHint(field string) string {
	if field != "stock" || e.noStockHint == "" {
		return ""
	}
	return " (" + e.noStockHint + ")"
}

// markSkippedRows marks the rows that are no items.
func (e shopExport) markSkippedRows(t *table) {
	if e.skipReason == nil {
		return
	}
	for i, row := range t.rows {
		t.rows[i].skipReason = e.skipReason(t, row)
	}
}

// belowZero matches -2, and how spreadsheets may show it: −2, (2) and 2-.
var belowZero = regexp.MustCompile(`^'?[-−]([\d.,]+)$|^\(([\d.,]+)\)$|^([\d.,]+)-$`)

// zeroBackorders reads a stock below zero, by which a shop counts the units that it owes, as none.
func zeroBackorders(f *fields) {
	match := belowZero.FindStringSubmatch(f.text("stock", optional))
	if match == nil {
		return
	}
	backordered, err := f.numbers.Count(cmp.Or(match[1:]...))
	if err != nil {
		return // the item's own reading of it says why
	}
	f.set("stock", "0")
	f.reader.backorderedUnits += backordered
	f.reader.noteRow(f.line, "the stock is below zero, and is read as 0")
}

// fallBackToRegular prices a row as its shop does: where the chosen column is that of
// offers and the row has none, the regular price holds.
func fallBackToRegular(t *table, r row, f *fields, offerKey, regularKey string) {
	if keyOf(t.columns["price"].heading) != offerKey || f.has("price") {
		return
	}
	f.set("price", t.value(r, regularKey))
	if f.has("price") {
		f.reader.noteRow(f.line, "there is no reduced price, so the regular one is read")
	}
}

// noteUnpublished tells of a product that its shop does not show. It is still an
// item, since what a drop sells is often hidden until then.
func noteUnpublished(f *fields) {
	f.reader.noteRow(f.line, "not published in the shop, but on sale here")
}

// variantName names one size or colour of a product.
func variantName(product string, options []string) string {
	if product == "" || len(options) == 0 {
		return product
	}
	return product + " - " + strings.Join(options, " / ")
}
