package salefile

import "regexp"

// shopExport contains the rules for reading the product export of one shop system, such as Shopify. The zero value has
// no rules, and is used for all other tables.
type shopExport struct {
	system string
	// isOwnColumn reports whether a heading belongs to a column that only the shop system needs. Such a column is
	// ignored, even if the heading looks like an item field.
	isOwnColumn func(heading string) bool
	// noStockHint explains to the user why this system's export may have no stock column.
	noStockHint string
	// offerKey is the heading of the system's column for reduced prices, in snake case.
	offerKey string
	// skipReason returns the reason why a row is not an item, or "" if the row is an item.
	skipReason func(t *table, r row) string
	// The adapt function converts the fields of a row from the shop system's conventions to Doorbuster's conventions.
	adapt func(t *table, r row, f *fields)
}

// exportOf detects which shop system exported the table. exportOf looks for headings that a hand-written table would
// not have.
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

// missingColumnHint returns a hint to append to the error message when the file has no column for the field. It returns
// "" if there is no hint.
func (e shopExport) missingColumnHint(field string) string {
	if field != "stock" || e.noStockHint == "" {
		return ""
	}
	return " (" + e.noStockHint + ")"
}

// markSkippedRows sets skipReason on every row that is not an item.
func (e shopExport) markSkippedRows(t *table) {
	if e.skipReason == nil {
		return
	}
	for i, row := range t.rows {
		t.rows[i].skipReason = e.skipReason(t, row)
	}
}

// noteUnpublished adds a note that the product is not published in the shop. The product still becomes an item, because
// shops often hide a product until the flash sale starts.
func noteUnpublished(f *fields) {
	f.reader.noteRow(f.line, "the product is not published in your shop, but it is included in the sale")
}
