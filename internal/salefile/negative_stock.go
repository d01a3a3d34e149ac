package salefile

import (
	"cmp"
	"regexp"
)

// belowZero matches a negative number such as -2, including the spreadsheet notations −2, (2) and 2-.
var belowZero = regexp.MustCompile(`^'?[-−]([\d.,]+)$|^\(([\d.,]+)\)$|^([\d.,]+)-$`)

// zeroBackorders replaces a negative stock with 0. In a shop system, a negative stock counts backorders (units that
// were sold while out of stock).
func zeroBackorders(f *fields) {
	match := belowZero.FindStringSubmatch(f.folded("stock", optional))
	if match == nil {
		return
	}
	backordered, err := f.numberReader("stock").Count(cmp.Or(match[1:]...))
	if err != nil {
		return // addItem reports the invalid stock later
	}
	f.set("stock", "0")
	f.reader.backorderedUnits += backordered
	f.reader.noteRow(f.line, "the stock is negative, so it is read as 0")
}
