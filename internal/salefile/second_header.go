package salefile

import (
	"strings"
	"unicode"
)

// requiredHeadings returns the headings that mean the SKU, the price or the stock. The map's key is the result of
// [lettersOf], and the value is the field.
func (t *table) requiredHeadings() map[string]string {
	headings := map[string]string{}
	for _, field := range []string{"sku", "price", "price_minor", "stock"} {
		for _, heading := range append(knownHeadings(field), t.columns[field].heading) {
			headings[lettersOf(heading)] = field
		}
	}
	delete(headings, "")
	return headings
}

// lettersOf simplifies a heading, so that "Unit price (EUR)" becomes "unitprice". Digits are kept, because "SKU-1" is
// not a heading. This function is much faster than [meaningOf], so it can be used for every cell of a table.
func lettersOf(heading string) string {
	heading, _, _ = strings.Cut(heading, "(")
	return strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			return unicode.ToLower(c)
		}
		return -1
	}, heading)
}

// isSecondHeader reports whether a row below the header contains headings. Such a row must never be skipped, because
// the rows below it may have their columns in another order. The argument "headings" is [table.requiredHeadings].
func (t *table) isSecondHeader(r row, headings map[string]string) bool {
	hasNumber := func(field string) bool {
		c, hasColumn := t.columns[field]
		return hasColumn && amountPattern.MatchString(r.cell(c.index))
	}
	if r.skipReason != "" || hasNumber("stock") && (hasNumber("price") || hasNumber("price_minor")) {
		return false
	}
	named := map[string]bool{}
	for i := range r.usedWidth() {
		if field := headings[lettersOf(r.cell(i))]; field != "" {
			named[field] = true
		}
	}
	// One word such as "Stock" is not enough, because that word may be the name of a product.
	return named["sku"] || len(named) > 1
}
