package salefile_test

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"doorbuster/internal/salefile"
	"doorbuster/internal/wire"
)

const settings = `slug: kicks
currency: EUR
starts_at: 2027-03-01T10:00:00+01:00
ends_at: 2027-03-01T11:00:00+01:00
limit_per_buyer: 2
payment_window_seconds: 600
`

// The read function writes the sale's YAML and the items' CSV to temporary files, and parses them. If the parameter
// "items" is empty, there is no CSV file.
func read(t *testing.T, sale, items string, columns ...string) salefile.Result {
	t.Helper()
	choices, err := salefile.ParseColumnFlags(columns)
	if err != nil {
		t.Fatal(err)
	}
	return readWith(t, sale, items, salefile.Items{Columns: choices})
}

func readWith(t *testing.T, sale, items string, options salefile.Items) salefile.Result {
	t.Helper()
	t.Chdir(t.TempDir())
	write(t, "sale.yml", sale)
	if items != "" {
		options.File = "items.csv"
		write(t, options.File, items)
	}
	return salefile.Read("sale.yml", options)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestEveryFileFormatGivesTheSameSale(t *testing.T) {
	const clean = "sku,name,price,stock\n" +
		"00123,Café 😀,19.99,1000\n" +
		"b,\"Boot, tall\",1299.00,5\n"
	want := read(t, settings, clean)
	wantItems := []wire.NewItem{
		{SKU: "00123", Name: "Café 😀", Price: 1999, Stock: 1000},
		{SKU: "b", Name: "Boot, tall", Price: 129900, Stock: 5},
	}
	if len(want.Faults) > 0 || !reflect.DeepEqual(want.Sale.Items, wantItems) {
		t.Fatalf("got %+v", want)
	}

	const germanExcel = "\ufeffSpring drop;;;\r\n" +
		";;;\r\n" +
		"SKU;Name;Price (EUR);Stock\r\n" +
		"00123;Café 😀;19,99;1.000\r\n" +
		";;;\r\n" +
		"\r\n" +
		"b;Boot, tall;1.299,00 €;5\r\n" +
		"Summe;;1318,99;1005\r\n"
	const tabbed = "sku\tname\tprice\tstock\r\n" +
		"00123\tCafé 😀\t19.99\t1,000\r\n" +
		"b\tBoot, tall\t1299\t5\r\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(tabbed)
	if err != nil {
		t.Fatal(err)
	}
	const written = "Qty, Unit price, SKU, Title, Colour\r" +
		"1000, 19.99, =\"00123\", Café  😀, red\r" +
		"5, \"1,299.00\", b, \"Boot, tall\"\r"
	looseSettings := strings.NewReplacer(
		"T10:00:00+01:00", " 10:00 +01:00",
		"EUR", "eur",
		"limit_per_buyer", "Limit per buyer",
	).Replace(settings)
	const yamlItems = `items:
- &first {sku: 00123, name: Café 😀, price: 19.99, stock: 1000}
- <<: *first
  sku: b
  name: Boot, tall
  price: 1299
  stock: 5
`
	const jsonSale = "\ufeff{\n\t" +
		`"slug":"kicks","currency":"EUR",` +
		`"starts_at":"2027-03-01T10:00:00+01:00","ends_at":"2027-03-01T11:00:00+01:00",` + "\r\n" +
		`"limit_per_buyer":2,"payment_window_seconds":600,"title":null,"items":[` +
		`{"sku":"00123","name":"Caf\u00e9 \ud83d\ude00","price_minor":1999,"stock":1000},` +
		`{"sku":"b","name":"Boot, tall","price":"1299","stock":5}]}`

	for name, files := range map[string]struct{ sale, items string }{
		"a German Excel": {sale: settings, items: germanExcel},
		"Unicode text":   {sale: settings, items: utf16},
		"typed by hand":  {sale: settings, items: written},
		"YAML":           {sale: looseSettings + yamlItems},
		"JSON":           {sale: jsonSale},
	} {
		got := read(t, files.sale, files.items)
		if len(got.Faults) > 0 || !reflect.DeepEqual(got.Sale, want.Sale) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestEveryFaultIsListedWithItsLine(t *testing.T) {
	const header = "sku,price,stock\n"
	for _, c := range []struct {
		sale, items string
		want        []string
	}{
		{
			sale: settings,
			items: header +
				"a,\"1,299\",1\n" +
				"\n" +
				"b,1,many\n" +
				"a,1,1\n" +
				",1,1\n" +
				"c,19,99,5\n" +
				"d,1.234567,1\n" +
				"1.23457E+12,1,1\n",
			want: []string{
				`line 2: price "1,299" is ambiguous`,
				`line 4: stock "many"`,
				`line 5: sku "a" is already used in items.csv, line 2`,
				"line 6: sku is missing",
				"line 7: this row has more cells",
				"line 8: price",
				"line 9: sku",
			},
		},
		{
			sale:  settings,
			items: "sku,price,stock,limit\na,19,99,5,\n",
			want:  []string{"line 2: this row has more cells"},
		},
		{
			sale:  settings,
			items: "sku,price,stock,name\na,1,1,\"Boot\nb,1,1,Shoe\n",
			want:  []string{"line 2: a quote is not closed"},
		},
		{
			sale:  settings,
			items: "sku,price,stock,limit\na,1,299,5\nb,20.00,5\n",
			want:  []string{"line 2: this row has more cells"},
		},
		{
			sale:  settings,
			items: "sku,Price (incl. VAT),currency,stock\na,1,eur,1\nb,1,USD,1\n",
			want:  []string{`line 3: currency "USD"`},
		},
		{sale: settings, items: "sku,price\na,1\n", want: []string{"no stock column"}},
		{sale: settings, items: "a,1,1\n", want: []string{"no row has the headings"}},
		{sale: settings, items: header, want: []string{"no items"}},
		{sale: settings, items: header + "caf\xe9,1,1\n", want: []string{"not UTF-8"}},
		{sale: settings, items: header + strings.Repeat("x", 33<<20), want: []string{"larger than"}},
		{sale: settings, want: []string{"items must list"}},
		{
			sale:  strings.Replace(settings, "10:00:00+01:00", "10:00", 1) + "hiden: true\npaused: perhaps\n",
			items: header + "a,1,1\n",
			want:  []string{"line 3: starts_at", `line 7: "hiden"`, "line 8: paused"},
		},
		{sale: settings + "slug: again\n", want: []string{"already defined"}},
		{sale: settings + "---\n" + settings, items: header + "a,1,1\n", want: []string{"only one sale"}},
		{sale: `{"slug": `, want: []string{"not valid YAML or JSON"}},
		{sale: "", want: []string{"empty"}},
	} {
		faults := read(t, c.sale, c.items).Faults
		says := func(fault salefile.Fault, part string) bool { return strings.Contains(fault.String(), part) }
		if !slices.EqualFunc(faults, c.want, says) {
			t.Errorf("got %q, want %q", faults, c.want)
		}
	}
}

func TestMoreItemsThanASaleMayHaveAreRefused(t *testing.T) {
	var items strings.Builder
	items.WriteString("sku,price,stock\n")
	for i := range 5010 {
		fmt.Fprintf(&items, "%d,1,1\n", i)
	}
	if faults := read(t, settings, items.String()).Faults; len(faults) != 1 || faults[0].Line != 5002 {
		t.Errorf("got %v", faults)
	}
}
