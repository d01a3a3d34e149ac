package salefile_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"doorbuster/internal/salefile"
	"doorbuster/internal/wire"
)

func wantItems(t *testing.T, got salefile.Result, want ...wire.NewItem) {
	t.Helper()
	if len(got.Faults) > 0 || !reflect.DeepEqual(got.Sale.Items, want) {
		t.Errorf("got %+v with the faults %q, want %+v", got.Sale.Items, got.Faults, want)
	}
}

// wantFault checks that the result has exactly one fault, and that the fault's text contains all of the parts.
func wantFault(t *testing.T, got salefile.Result, parts ...string) {
	t.Helper()
	lacks := func(part string) bool { return !strings.Contains(got.Faults[0].String(), part) }
	if len(got.Faults) != 1 || slices.ContainsFunc(parts, lacks) {
		t.Errorf("got the faults %q, want one with %q", got.Faults, parts)
	}
}

func wantNote(t *testing.T, got salefile.Result, part string) {
	t.Helper()
	if !strings.Contains(strings.Join(got.Notes, "\n"), part) {
		t.Errorf("got the notes %q, want one with %q", got.Notes, part)
	}
}

func saleIn(currency string) string { return strings.Replace(settings, "EUR", currency, 1) }

func TestThePointInACurrencySymbolIsNotADecimalPoint(t *testing.T) {
	wantItems(t, read(t, saleIn("PKR"), "sku,price,stock\ntea,Rs.500,3\npot,Rs.1500,4\n"),
		wire.NewItem{SKU: "tea", Price: 50000, Stock: 3}, wire.NewItem{SKU: "pot", Price: 150000, Stock: 4})
	wantItems(t, read(t, saleIn("DKK"), "sku;price;stock\ntea;199,00 kr.;3\npot;kr. 199,00;4\n"),
		wire.NewItem{SKU: "tea", Price: 19900, Stock: 3}, wire.NewItem{SKU: "pot", Price: 19900, Stock: 4})
}

func TestACurrencyOutsideISO4217IsAFaultWithItsLine(t *testing.T) {
	for _, items := range []string{"sku,price_minor,stock\ntea,100,1\n", "sku,price,stock,currency\ntea,1,1,EUR\n"} {
		wantFault(t, read(t, saleIn("EUT"), items), `sale.yml, line 2: currency "EUT"`, "ISO 4217")
	}
}

func TestPricesInAnotherCurrencyAreRefused(t *testing.T) {
	for items, says := range map[string]string{
		"SKU,PRICE,QUANTITY,CURRENCY_CODE\ntea,8,3,USD\n": `line 2: currency "USD" in the column "CURRENCY_CODE"`,
		"sku,price,stock,priceCurrency\ntea,8,3,USD\n":    `--column currency="priceCurrency"`,
		"sku,price,stock,Cur.\ntea,8,3,USD\n":             `--column currency="Cur."`,
		"sku,price (usd),stock\ntea,8,3\n":                `"price (usd)"`,
		"sku,Price (kr),stock\ntea,8,3\n":                 `"Price (kr)"`,
		"All prices in USD\nsku,price,stock\ntea,8,3\n":   "line 1: this row mentions a currency that is not",
	} {
		wantFault(t, read(t, settings, items), says)
	}
	wantFault(t, read(t, settings, "sku,priceUsd,stock\ntea,8,3\n", "price=priceUsd"), "other than EUR")
}

func TestTwoPriceColumnsAreRefusedUntilTheUserChoosesOne(t *testing.T) {
	for _, heading := range []string{
		"salePrice", "SALEPRICE", "Flash price", "Deal price", "Unit price", "Price tax included", "Promo", "Preis",
	} {
		items := "sku,price," + heading + ",stock\ntea,12,8,3\n"
		wantFault(t, read(t, settings, items), `--column price="price" or --column price="`+heading+`"`)
		wantItems(t, read(t, settings, items, "price="+heading), wire.NewItem{SKU: "tea", Price: 800, Stock: 3})
		wantItems(t, read(t, settings, items, "price=price"), wire.NewItem{SKU: "tea", Price: 1200, Stock: 3})
	}
}

func TestEachAmbiguityErrorShowsAFlagThatResolvesIt(t *testing.T) {
	for _, c := range []struct{ items, field, heading string }{
		{"sku,Price tax included,Unit price,Quantity\ntea,8,32,3\n", "price", "Price tax included"},
		{"sku,Price (per kg),Price per tin,stock\ntea,32,8,3\n", "price", "Price per tin"},
		{"sku,Flash price,stock\ntea,8,3\n", "price", "Flash price"},
		{"sku,Price (cents),stock\ntea,800,3\n", "price_minor", "Price (cents)"},
		{"sku,price,price_minor,stock\ntea,9,800,3\n", "price_minor", "price_minor"},
		{"sku,price,stock,qty\ntea,8,90,3\n", "stock", "qty"},
		{"sku,price,stock,Sale units\ntea,8,90,3\n", "stock", "Sale units"},
		{"sku,price,Stock (cases)\ntea,8,3\n", "stock", "Stock (cases)"},
		{"Item no,price,stock\ntea,8,3\n", "sku", "Item no"},
		{"sku,price,stock,currency,Shop currency\ntea,8,3,EUR,USD\n", "currency", "currency"},
		{"sku,price,stock,limit_per_byer\ntea,8,3,2\n", "limit_per_buyer", ""},
		{"$5 off\nsku,price,stock\ntea,8,3\n", "currency", ""},
	} {
		wantFault(t, read(t, settings, c.items), "--column "+c.field+`="`+c.heading+`"`)
		wantItems(t, read(t, settings, c.items, c.field+"="+c.heading), wire.NewItem{SKU: "tea", Price: 800, Stock: 3})
	}
}

func TestUnrelatedColumnsDoNotMakeAFileAmbiguous(t *testing.T) {
	const items = "sku,price,stock,Wholesale price,Cost price,Download limit,special_price,Stock status," +
		"Min qty,Sale starts,Notes\n" +
		"tea,8.00,3,4.00,3.50,5,,in stock,1,2027-03-01," +
		"\"Green, mild, loose,\nfresh, light, fine, dry, new, rare, good, hot\"\n"
	got := read(t, settings, items)
	wantItems(t, got, wire.NewItem{SKU: "tea", Price: 800, Stock: 3})
	wantNote(t, got, `"Wholesale price" is skipped`)
}

func TestAMissingHeadingIsNamed(t *testing.T) {
	const items = "Lagerliste\nArtikel;price;Anzahl\ntea;8,00;3\n"
	wantFault(t, read(t, settings, items, "stock=Anzahl"), "line 2: the file has no sku column", "--column sku=")
	wantFault(t, read(t, settings, items, "sku=Artikel"), "line 2: the file has no stock column", "--column stock=")
	wantFault(t, read(t, settings, "sku,Cost,stock\ntea,8,3\n"), "the file has no price column", "--column price=")
	wantFault(t, read(t, settings, items, "sku=Artikel", "stock=Menge"), "does not match any column", `"Anzahl"`)
	wantItems(t, read(t, settings, items, "sku=artikel", "stock=Anzahl", "name=Artikel"),
		wire.NewItem{SKU: "tea", Name: "tea", Price: 800, Stock: 3})
}

func TestInvalidColumnFlagsAreRefused(t *testing.T) {
	for says, flags := range map[string][]string{
		"needs a field and a heading": {"price"},
		`"prize" is not one of`:       {"prize=Deal"},
		"given twice":                 {"price=Deal", "Price=Offer"},
		"stock needs a heading":       {"stock="},
		"not both":                    {"price=Deal", "price_minor=Cents"},
	} {
		if _, err := salefile.ParseColumnFlags(flags); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: got %v, want an error that says %q", flags, err, says)
		}
	}
	const twice = "sku,price,price,stock\ntea,8,9,3\n"
	wantFault(t, read(t, settings, twice), "rename one")
	wantFault(t, read(t, settings, twice, "price=price"), "rename one")
	wantFault(t, read(t, settings, "sku,n\ntea,8\n", "price=n", "stock=n"), "two fields")
}

func TestDamagedRowsAreRefused(t *testing.T) {
	for items, says := range map[string]string{
		"sku,name,price,stock,limit\na,Pot,9,1,\nb,Tin,40,8,3,\n": "line 3: this row has more cells",
		"sku,price,stock,note\na,9,1,\"new\nb, 8, 3, old\n":       "line 2: a quote is not closed",
		"sku,price,stock,note\na,9,1,\"\nb,8,3,\"\n":              "line 2: a quote is not closed",
		"sku,price,stock\n#N/A,8,3\n":                             "formula",
		"sku,price,stock\ntea,8,2.500\n":                          "ambiguous",
	} {
		wantFault(t, read(t, settings, items), says)
	}
}
