package salefile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"doorbuster/internal/money"
)

// unit matches the end of a heading such as "Price (EUR)".
var unit = regexp.MustCompile(`\s*[(\[](.*)[)\]]$`)

// unitOf returns what a heading has in brackets at its end, or "".
func unitOf(heading string) string {
	match := unit.FindStringSubmatch(heading)
	if match == nil {
		return ""
	}
	return match[1]
}

// headingName returns a heading without its unit, spelt as a field's name.
func headingName(heading string) string { return fieldName(unit.ReplaceAllString(heading, "")) }

// columnNames returns the field under each heading, or "" if it is none of ours.
func columnNames(headings []string) []string {
	known := strings.Fields(itemFields + " currency")
	names := make([]string, len(headings))
	for i, heading := range headings {
		if name := headingName(heading); slices.Contains(known, name) {
			names[i] = name
		}
	}

	// A synonym counts only if no other column has that field.
	synonyms := map[string]string{
		"quantity":     "stock",
		"qty":          "stock",
		"title":        "name",
		"product":      "name",
		"product_name": "name",
		"unit_price":   "price",
		"limit":        "limit_per_buyer",
	}
	for i, heading := range headings {
		name, isSynonym := synonyms[headingName(heading)]
		if isSynonym && !slices.Contains(names, name) {
			names[i] = name
		}
	}
	return names
}

// isHeader reports whether a row with these columns names a SKU and a price.
func isHeader(names []string) bool {
	hasPrice := slices.Contains(names, "price") || slices.Contains(names, "price_minor")
	return hasPrice && slices.Contains(names, "sku")
}

var (
	// limitOrPrice matches a heading whose column it would be costly to leave out.
	limitOrPrice = regexp.MustCompile(`limit|^max|per_(buyer|customer|person)` +
		`|(sale|drop|offer|promo|special|discounted)_price|^discount`)
	minorUnit = regexp.MustCompile(`(?i)cent|pence|minor`)
)

// checkHeader notes the header's faults, and reports whether it has none.
func (r *reader) checkHeader(header row, names []string) bool {
	faultsBefore := len(r.Faults)
	for i, name := range names {
		heading := header.cells[i]
		switch {
		case name == "":
			r.checkUnknownHeading(header.line, heading)
		case slices.Index(names, name) < i:
			r.fault(header.line, "two columns are called %s", name)
		case name == "price":
			r.checkPriceHeading(header.line, heading)
		}
	}
	if !slices.Contains(names, "stock") {
		r.fault(header.line, "there is no column stock")
	}
	return len(r.Faults) == faultsBefore
}

func (r *reader) checkUnknownHeading(line int, heading string) {
	switch {
	case limitOrPrice.MatchString(fieldName(heading)):
		r.fault(line, "%.80q looks like a limit or a price, and would be left out; "+
			"call it limit_per_buyer or price, or remove it", heading)
	case heading != "":
		r.Notes = append(r.Notes, fmt.Sprintf("%s: the column %.80q is left out", r.file, heading))
	}
}

func (r *reader) checkPriceHeading(line int, heading string) {
	stated := unitOf(heading)
	switch {
	case minorUnit.MatchString(stated):
		r.fault(line, "%.80q is in the minor unit; call it price_minor", heading)
	case money.NamesAnother(stated, r.Sale.Currency):
		r.fault(line, "%.80q does not say %s, which is the sale's currency", heading, r.Sale.Currency)
	}
}
