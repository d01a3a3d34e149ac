package salefile_test

import (
	"fmt"
	"strings"
	"testing"

	"doorbuster/test/rig"
)

func TestASaleFileCarriesDescriptionsMetadataAndLimits(t *testing.T) {
	long := strings.Repeat("word ", 700) + "end"
	got := read(t, settings+"description: |\n  "+long+`
  Second line
image_url: https://shop.example/a.jpg
listed: yes
metadata: {seller: acme, number: 007}
limits:
  - {by: Phone, units: 1, required: true}
  - {by: buyer, units: 2, series: january}
items:
  - {sku: a, price: 10, regular_price: 15.50, stock: 1, metadata: {shelf: 1.10}}
`, "")
	rig.Same(t, "faults", got.Faults, nil)
	rig.HasJSON(t, rig.JSON(got.Sale), `{"description": "`+long+`\nSecond line", "listed": true,
		"image_url": "https://shop.example/a.jpg", "metadata": {"seller": "acme", "number": "007"},
		"limits": [{"by": "phone", "units": 1, "required": true}, {"by": "buyer", "series": "january"}],
		"items": [{"regular_price_minor": 1550, "metadata": {"shelf": "1.10"}}]}`)

	for text, cause := range map[string]string{
		"metadata: [a]": "metadata must", "metadata: {a: {b: c}}": "metadata must",
		"limits: phone":         "limits must be a list",
		"limits: [{by: phone}]": "units is missing", "image_url: a.jpg": "image_url must",
	} {
		rig.Contains(t, fmt.Sprint(read(t, settings+text, "sku,price,stock\na,1,1").Faults), cause)
	}
}

func TestAnItemFileCarriesPicturesRegularPricesAndMetadata(t *testing.T) {
	const want = `[{"price_minor": 1000, "regular_price_minor": 1550, "image_url": "https://shop.example/a.jpg",
		"metadata": {"Supplier code": "007"}},
		{"price_minor": 500, "regular_price_minor": null, "image_url": null, "metadata": null}]`
	const rows = "a;10;15,50;1;https://shop.example/a.jpg;007\nb;5;;1;;\n"
	for _, c := range []struct {
		headings string
		flags    []string
	}{
		{headings: "sku;price;regular_price;stock;image_url;metadata.Supplier code"},
		{headings: "SKU;Price (EUR);Regular Price (EUR);Stock;Image URL;Metadata: Supplier code"},
		{headings: "sku;Deal;Regular price;stock;Photo;metadata.Supplier code", flags: []string{"price=Deal",
			"image_url=Photo"}},
		{headings: "sku;price;RRP;stock;image_url;metadata.Supplier code", flags: []string{"regular_price=RRP"}},
	} {
		got := read(t, settings, c.headings+"\n"+rows, c.flags...)
		rig.Equal(t, "the faults and notes for "+c.headings, fmt.Sprint(got.Faults, got.Notes), "[] []")
		rig.HasJSON(t, rig.JSON(got.Sale.Items), want)
	}
	alone := read(t, settings, "sku,Regular price,stock\na,10,1")
	rig.HasJSON(t, rig.JSON(alone.Sale.Items), `[{"price_minor": 1000, "regular_price_minor": null}]`)
	bad := read(t, settings, "sku,price,stock,image_url\na,10,1,a.jpg")
	rig.Contains(t, fmt.Sprint(bad.Faults), "line 2", "image_url must")
}

func TestASaleFileCarriesTheShopsSettings(t *testing.T) {
	const items = "sku,price,stock\na,1,1"
	for _, text := range []string{
		"shop: {ship_to: [DE, AT], shipping: 4.95}",
		"shop:\n  Ship to: de; at\n  shipping: 4,95",
		"shop:\n  ship_to:\n    - de\n    - AT\n  shipping_minor: 495",
	} {
		got := read(t, settings+text, items)
		rig.Same(t, "the faults of "+text, got.Faults, nil)
		rig.HasJSON(t, rig.JSON(got.Sale.Shop), `{"ship_to": ["DE", "AT"], "shipping_minor": 495}`)
	}
	for text, cause := range map[string]string{
		"shop: yes":                                "shop must contain",
		"shop: {ship_to: [[DE]]}":                  "list of country codes",
		"shop: {shipping: free}":                   "shipping",
		"shop: {shipping: 1, shipping_minor: 100}": "both shipping and shipping_minor",
	} {
		rig.Contains(t, fmt.Sprint(read(t, settings+text, items).Faults), cause)
	}
}
