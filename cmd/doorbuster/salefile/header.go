package salefile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"doorbuster/internal/money"
)

var unit = regexp.MustCompile(`\s*[(\[](.*)[)\]]$`)

// columns returns the field under each heading, or "" if it is none of ours.
func columns(headings []string) []string {
	synonyms := map[string]string{
		"quantity": "stock", "qty": "stock", "title": "name", "product": "name", "product_name": "name",
		"unit_price": "price", "limit": "limit_per_buyer",
	}
	names := make([]string, len(headings))
	for i, heading := range headings {
		if name := fieldName(unit.ReplaceAllString(heading, "")); slices.Contains(strings.Fields(itemFields+" currency"), name) {
			names[i] = name
		}
	}
	for i, heading := range headings { // a field's own name comes first
		if name := synonyms[fieldName(unit.ReplaceAllString(heading, ""))]; name != "" && !slices.Contains(names, name) {
			names[i] = name
		}
	}
	return names
}

var (
	// weighty is a heading whose column it would be costly to leave out.
	weighty   = regexp.MustCompile(`limit|^max|per_(buyer|customer|person)|(sale|drop|offer|promo|special|discounted)_price|^discount`)
	minorUnit = regexp.MustCompile(`(?i)cent|pence|minor`)
)

func (r *reader) checkHeader(header row, names []string) bool {
	faults := len(r.Faults)
	for i, name := range names {
		heading := header.cells[i]
		switch stated := unit.FindStringSubmatch(heading); {
		case name == "" && weighty.MatchString(fieldName(heading)):
			r.fault(header.line, "%.80q looks like a limit or a price, and would be left out; call it limit_per_buyer or price, or remove it", heading)
		case name == "" && heading != "":
			r.Notes = append(r.Notes, fmt.Sprintf("%s: the column %.80q is left out", r.file, heading))
		case name != "" && slices.Index(names, name) < i:
			r.fault(header.line, "two columns are called %s", name)
		case name == "price" && stated != nil && minorUnit.MatchString(stated[1]):
			r.fault(header.line, "%.80q is in the minor unit; call it price_minor", heading)
		case name == "price" && stated != nil && money.NamesAnother(stated[1], r.Sale.Currency):
			r.fault(header.line, "%.80q does not say %s, which is the sale's currency", heading, r.Sale.Currency)
		}
	}
	if !slices.Contains(names, "stock") {
		r.fault(header.line, "there is no column stock")
	}
	return len(r.Faults) == faults
}
