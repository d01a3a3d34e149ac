package wire

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/language"

	"doorbuster/sale"
)

// Shop is the setting that sells a sale in Doorbuster's own shop.
//
//nolint:lll // a struct tag cannot be split over several lines
type Shop struct {
	ShipTo   []string `json:"ship_to,omitempty" maxItems:"250" doc:"The two-letter codes of the countries that you ship to, such as DE. Leave this out if nothing is shipped."`
	Shipping int64    `json:"shipping_minor,omitzero" doc:"The cost of shipping one order, in the currency's minor unit (such as cents)."`
}

// ShopOf converts the setting to its API representation. The result is nil if the sale is not sold in the shop.
func ShopOf(s sale.Shop) *Shop {
	if !s.Enabled {
		return nil
	}
	return &Shop{ShipTo: s.Countries(), Shipping: s.Shipping}
}

// Stripe Checkout cannot collect an address in these countries and territories.
const unsupportedCountries = "AS CC CU CX FM HM IR KP MH MP NF PW SY UM VI"

// Setting validates the countries, and converts s to a [sale.Shop]. The receiver may be nil.
func (s *Shop) Setting() (sale.Shop, error) {
	if s == nil {
		return sale.Shop{}, nil
	}
	var codes []string
	for _, given := range s.ShipTo {
		code := strings.ToUpper(given)
		region, err := language.ParseRegion(code)
		switch {
		case err != nil || !region.IsCountry() || region.String() != code || region.Canonicalize() != region:
			const detail = "shop.ship_to contains %.40q, which is not a country's two-letter code, such as DE or GB"
			return sale.Shop{}, sale.Errorf(sale.InvalidRequest, detail, given)
		case strings.Contains(unsupportedCountries, code):
			const detail = "shop.ship_to contains %s, but Stripe Checkout does not accept addresses there"
			return sale.Shop{}, sale.Errorf(sale.InvalidRequest, detail, code)
		case !slices.Contains(codes, code):
			codes = append(codes, code)
		}
	}
	return sale.Shop{Enabled: true, ShipTo: strings.Join(codes, ","), Shipping: s.Shipping}, nil
}

// ShopChange is the field "shop" of a request that changes a sale. Given is false if the request omits the field. Shop
// is nil if the request sends null, which takes the sale out of the shop.
type ShopChange struct {
	Given bool
	Shop  *Shop
}

func (c ShopChange) MarshalJSON() ([]byte, error) { return json.Marshal(c.Shop) }

func (c *ShopChange) UnmarshalJSON(value []byte) error {
	c.Given = true
	return json.Unmarshal(value, &c.Shop)
}

func (c ShopChange) setting() (*sale.Shop, error) {
	if !c.Given {
		return nil, nil
	}
	setting, err := c.Shop.Setting()
	return &setting, err
}
