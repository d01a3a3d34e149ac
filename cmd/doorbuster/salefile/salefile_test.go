package salefile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"doorbuster/cmd/doorbuster/salefile"
	"doorbuster/internal/wire"
)

const settings = `slug: kicks
currency: EUR
starts_at: 2027-03-01T10:00:00+01:00
ends_at: 2027-03-01T11:00:00+01:00
limit_per_buyer: 2
payment_window_seconds: 600
`

func read(t *testing.T, sale, items string) salefile.Result {
	t.Helper()
	t.Chdir(t.TempDir())
	paths := []string{"sale.yml", ""}
	if items != "" {
		paths[1] = "items.csv"
	}
	for i, content := range []string{sale, items} {
		if paths[i] != "" && os.WriteFile(filepath.Clean(paths[i]), []byte(content), 0o600) != nil {
			t.Fatal("cannot write", paths[i])
		}
	}
	return salefile.Read(paths[0], paths[1])
}

func TestEveryWayOfSavingGivesTheSameSale(t *testing.T) {
	const clean = "sku,name,price,stock\n00123,Café 😀,19.99,1000\nb,\"Boot, tall\",1299.00,5\n"
	want := read(t, settings, clean)
	if items := []wire.NewItem{{SKU: "00123", Name: "Café 😀", Price: 1999, Stock: 1000}, {SKU: "b", Name: "Boot, tall", Price: 129900, Stock: 5}}; len(want.Faults) > 0 || !reflect.DeepEqual(want.Sale.Items, items) {
		t.Fatalf("got %+v", want)
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("sku\tname\tprice\tstock\r\n00123\tCafé 😀\t19.99\t1,000\r\nb\tBoot, tall\t1299\t5\r\n")
	for name, files := range map[string][2]string{
		"a German Excel": {settings, "\ufeffSpring drop;;;\r\n;;;\r\nSKU;Name;Price (EUR);Stock\r\n00123;Café 😀;19,99;1.000\r\n;;;\r\n\r\nb;Boot, tall;1.299,00 €;5\r\nSumme;;1318,99;1005\r\n"},
		"Unicode text":   {settings, wide},
		"typed by hand":  {settings, "Qty, Unit price, SKU, Title, Colour\r1000, 19.99, =\"00123\", Café  😀, red\r5, \"1,299.00\", b, \"Boot, tall\"\r"},
		"YAML": {strings.NewReplacer("T10:00:00+01:00", " 10:00 +01:00", "EUR", "eur", "limit_per_buyer", "Limit per buyer").Replace(settings) +
			"items:\n- &first {sku: 00123, name: Café 😀, price: 19.99, stock: 1000}\n- <<: *first\n  sku: b\n  name: Boot, tall\n  price: 1299\n  stock: 5\n"},
		"JSON": {"\ufeff{\n\t\"slug\":\"kicks\",\"currency\":\"EUR\",\"starts_at\":\"2027-03-01T10:00:00+01:00\",\"ends_at\":\"2027-03-01T11:00:00+01:00\",\r\n" +
			`"limit_per_buyer":2,"payment_window_seconds":600,"title":null,"items":[{"sku":"00123","name":"Caf\u00e9 \ud83d\ude00","price_minor":1999,"stock":1000},` +
			`{"sku":"b","name":"Boot, tall","price":"1299","stock":5}]}`},
	} {
		if got := read(t, files[0], files[1]); len(got.Faults) > 0 || !reflect.DeepEqual(got.Sale, want.Sale) {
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
		{settings, header + "a,\"1,299\",1\n\nb,1,many\na,1,1\n,1,1\nc,19,99,5\nd,1.234567,1\n1.23457E+12,1,1\n", []string{
			`line 2: price "1,299" is ambiguous`, `line 4: stock "many"`, `line 5: sku "a" is in items.csv, line 2`, "line 6: sku is missing",
			"line 7: it has more cells", "line 8: price", "line 9: sku",
		}},
		{settings, "sku,price,stock,limit\na,19,99,5,\n", []string{"line 2: it has more cells"}},
		{settings, "sku,price,stock,name\na,1,1,\"Boot\nb,1,1,Shoe\n", []string{"line 2: a quote is not closed"}},
		{settings, "sku,price (USD),stock,limit_per_byer\n", []string{"does not say EUR", "looks like a limit"}},
		{settings, "sku,price,stock,limit\na,1,299,5\nb,20.00,5\n", []string{"line 2: it has more cells"}},
		{settings, "sku,price,Sale price,stock\n", []string{"looks like a limit or a price"}},
		{settings, "sku,Price (incl. VAT),currency,stock\na,1,eur,1\nb,1,USD,1\n", []string{`line 3: currency "USD"`}},
		{settings, "sku,price\na,1\n", []string{"no column stock"}},
		{settings, "a,1,1\n", []string{"no row has the headings"}},
		{settings, header, []string{"no items"}},
		{settings, header + "caf\xe9,1,1\n", []string{"not UTF-8"}},
		{settings, header + strings.Repeat("x", 9<<20), []string{"larger than"}},
		{settings, "", []string{"items must list"}},
		{strings.Replace(settings, "10:00:00+01:00", "10:00", 1) + "hiden: true\npaused: perhaps\n", header + "a,1,1\n", []string{
			"line 3: starts_at", `line 7: "hiden"`, "line 8: paused",
		}},
		{settings + "slug: again\n", "", []string{"already defined"}},
		{settings + "---\n" + settings, header + "a,1,1\n", []string{"a file holds one"}},
		{`{"slug": `, "", []string{"neither YAML nor JSON"}},
		{"", "", []string{"empty"}},
	} {
		faults := read(t, c.sale, c.items).Faults
		for i := range max(len(faults), len(c.want)) {
			if len(faults) != len(c.want) || !strings.Contains(faults[i].String(), c.want[i]) {
				t.Errorf("got %q, want %q", faults, c.want)
				break
			}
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
