package salefile

import (
	"regexp"
	"strings"
)

// magentoColumns matches the Magento columns to ignore. These columns contain inventory settings, cart settings, or
// prices that are not the product's own selling price.
var magentoColumns = regexp.MustCompile(`^(use_config_|is_|msrp|bundle_|tier_price|group_price|custom_option|super_` +
	`|associated_|related_|upsell_|links_|gift_|notify_|stock_|special_(price_)?(from|to)_|price_(type|view)` +
	`|(min|max)_(cart_|sale_)?qty$|minimal_price$|out_of_stock_qty$|manage_stock$|deferred_stock|enable_qty)`)

// magento returns the rules for the product export of Magento 2 (with the columns store_view_code and product_type) or
// Magento 1 (with _store and _type). Each product has one main row. It also has one extra row for each store view (a
// version of the shop, such as a translation).
func magento(t *table) shopExport {
	isMain := func(r row) bool {
		store := t.value(r, "store_view_code", "store")
		return store == "" || store == "admin"
	}
	hasMainRow := map[string]bool{}
	for _, r := range t.rows {
		if isMain(r) {
			hasMainRow[t.value(r, "sku")] = true
		}
	}
	skipReason := func(t *table, r row) string {
		sku := t.value(r, "sku")
		kind := strings.ToLower(t.value(r, "product_type", "type"))
		switch {
		case sku == "" && kind == "" && t.value(r, "qty") == "":
			// In Magento 1, a row with no SKU, type or quantity belongs to the previous product. The row adds a
			// category, or adds data for another version of the shop, such as a translation.
			return "the row only adds details to the product above it"
		case !isMain(r) && hasMainRow[sku]:
			return "the row is a store view (Magento's data for another version of the shop, such as a translation); " +
				"another row with the same SKU is used instead"
		case kind == "configurable" || kind == "grouped" || kind == "bundle":
			return "the product just groups other products, such as the sizes of a shirt"
		}
		return ""
	}
	return shopExport{
		system:      "Magento",
		isOwnColumn: keyMatches(magentoColumns),
		skipReason:  skipReason,
		adapt:       adaptMagento,
		offerKey:    "special_price",
	}
}

func adaptMagento(t *table, r row, f *fields) {
	if status := t.value(r, "product_online", "status"); status == "2" || status == "0" || status == "Disabled" {
		noteUnpublished(f)
	}
}
