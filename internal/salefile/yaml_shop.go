package salefile

import (
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"doorbuster/internal/wire"
)

// readShop reads the setting "shop". The node is nil if the file does not have that setting.
func (r *reader) readShop(node *yaml.Node) {
	switch {
	case node == nil:
		return
	case node.Kind != yaml.MappingNode:
		r.fault(
			node.Line,
			`shop must contain fields such as "ship_to: [DE, AT]"; write "shop: {}" if nothing is shipped`,
		)
		return
	}
	f := r.readMapping(node, shopFields)
	if f == nil || f.refuseClippedValues() {
		return
	}
	countries := f.text("ship_to", optional)
	for _, country := range f.lists["ship_to"] {
		if country.Kind != yaml.ScalarNode {
			r.fault(country.Line, "ship_to must be a list of country codes, such as [DE, AT]")
			return
		}
		countries += "," + clip(country.Value)
		if len(countries) > maxCountriesText {
			r.fault(country.Line, "ship_to has too many entries")
			return
		}
	}
	isSeparator := func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) }
	r.Sale.Shop = &wire.Shop{
		ShipTo:   strings.FieldsFunc(strings.ToUpper(countries), isSeparator),
		Shipping: f.price("shipping", optional),
	}
}

// maxCountriesText is enough for the codes of all countries.
const maxCountriesText = 1000
