package salefile_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

const withPools = settings + `max_lines: 2
pools:
  - {name: hall, stock: 500}
  - {name: "Row 1, left", stock: 20}
  - {name: front, stock: 40}
`

func TestAnItemsPoolsAreReadAsPeopleWriteThem(t *testing.T) {
	both := []string{"hall", "front"}
	for _, c := range []struct {
		inYAML, inCSV string
		want          []string
	}{
		{inYAML: "[hall, front]", want: both},
		{inYAML: `"Hall, front"`, want: both},
		{inYAML: "hall", want: both[:1]},
		{inYAML: "[]"},
		{inCSV: `"hall, FRONT"`, want: both},
		{inCSV: "hall | front", want: both},
		{inCSV: `"hall;front;"`, want: both},
		{inCSV: `"row 1, left"`, want: []string{"Row 1, left"}},
		{inCSV: " "},
	} {
		sale, items := withPools, "sku,Pool,price,stock\nadult,"+c.inCSV+",60,5\n"
		if c.inYAML != "" {
			sale += "items: [{sku: adult, price: 60, stock: 5, pools: " + c.inYAML + "}]"
			items = ""
		}
		got := read(t, sale, items)
		if len(got.Faults) > 0 || !reflect.DeepEqual(got.Sale.Items[0].Pools, c.want) || *got.Sale.MaxLines != 2 {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestAFaultInPoolsNamesItsLine(t *testing.T) {
	const inYard = "sku,price,stock,pools\nadult,60,5,yard\n"
	const plain = "sku,price,stock\nadult,60,5\n"
	for _, c := range []struct{ sale, items, want string }{
		{
			sale: withPools, items: inYard,
			want: `items.csv, line 2: the sale has no pool named "yard"; the sale's pools are`,
		},
		{sale: withPools, items: strings.Replace(inYard, "pools", "Seat pool", 1), want: `--column pools="Seat pool"`},
		{sale: settings, items: inYard, want: "the sale has no pools"},
		{sale: withPools, items: strings.Replace(inYard, "yard", "hall|Hall", 1), want: `pools has "hall" twice`},
		{
			sale: withPools, items: strings.Replace(inYard, "yard", "hall,front", 1),
			want: "line 2: this row has more cells",
		},
		{sale: withPools + "  - {name: hall, stock: 1}", items: plain, want: `line 12: name "hall" is already used`},
		{sale: withPools + "  - {name: yard}", items: plain, want: "line 12: stock is missing"},
		{sale: settings + "pools: hall", items: plain, want: "line 7: pools must be a list"},
		{sale: settings + "pools: {hall: 500}", items: plain, want: "line 7: pools must be a list"},
	} {
		if got := fmt.Sprint(read(t, c.sale, c.items).Faults); !strings.Contains(got, c.want) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
