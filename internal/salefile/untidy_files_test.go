package salefile_test

import (
	"reflect"
	"strings"
	"testing"

	"doorbuster/internal/salefile"
	"doorbuster/internal/wire"
)

func TestAnItemThatIsNotOnOfferGetsItsRegularPrice(t *testing.T) {
	for _, c := range []struct{ items, column string }{
		{"sku,Price,Sale Price,On Sale,stock\ntea,12.50,0,No,3\npot,30,25,Yes,4\n", "price=Sale Price"},
		{"sku,Price,Sale Price,On Sale,stock\ntea,12.50,9,No,3\npot,30,25,Yes,4\n", "price=Sale Price"},
		{"sku,Price,Sale Price,On Sale,stock\ntea,12.50,,FALSE,3\npot,30,25,TRUE,4\n", "price=Sale Price"},
		{"sku,Price,Flash price,On Sale,stock\ntea,20,12.50,No,3\npot,30,25,No,4\n", "price=Flash price"},
		{"sku;Price;Angebot;stock\ntea;12,50;0,00 €;3\npot;30;25;4\n", "price=Angebot"},
		{"sku,Price,Sale Price,On Sale,stock\ntea,12.50,9,,3\npot,30,25,Yes,4\n", "price=Sale Price"},
		{"sku;Preis (EUR);Aktionspreis;stock\ntea;12,50;0;3\npot;30;25;4\n", "price=Aktionspreis"},
		{"sku,RRP,Sale price,stock\ntea,12.50,0,3\npot,30,25,4\n", "price=Sale price"},
		{"sku,RRP,List price,Deal,stock\ntea,15,12.50,0,3\npot,40,30,25,4\n", "price=Deal"},
		{"sku,List price,Deal,stock\ntea,12.50,0.00,3\npot,30,25,4\n", "price=Deal"},
		{"sku,price_minor,Deal,stock\ntea,1250,0,3\npot,3000,2500,4\n", "price_minor=Deal"},
		{"Type,SKU,Stock,Sale price,Regular price\nsimple,tea,3,0,12.50\nsimple,pot,4,25,30\n", "price=Sale price"},
	} {
		got := read(t, settings, c.items, c.column)
		pot := wire.NewItem{SKU: "pot", Price: 2500, Stock: 4}
		if strings.Contains(c.items, "Regular price") {
			pot.RegularPrice = 3000
		}
		wantItems(t, got, wire.NewItem{SKU: "tea", Price: 1250, Stock: 3}, pot)
		if !strings.Contains(c.items, "Flash") {
			wantNote(t, got, "line 2: there is no reduced price")
		}
	}
}

func TestAnItemThatIsNotOnOfferIsRefusedIfItsRegularPriceIsUnknown(t *testing.T) {
	for items, column := range map[string]string{
		"sku,List price,Retail price,Sale price,stock\na,10,12,0,5\nb,10,12,5,5\n": "Sale price",
		"sku,Betrag,Aktionspreis,stock\na,10,0,5\n":                                "Aktionspreis",
		"sku,Deal,stock\na,0,1\nTotal,0,\n":                                        "Deal",
		"sku,Sale price,On sale,stock\na,5,No,1\n":                                 "Sale price",
	} {
		wantFault(t, read(t, settings, items, "price="+column), "line 2", "not on offer", `the heading "price"`)
	}
	wantItems(t, read(t, settings, "sku,price,Deal,stock\na,0,0,1\n", "price=Deal"), wire.NewItem{SKU: "a", Stock: 1})
}

func TestOnSaleMustBeYesOrNo(t *testing.T) {
	const top = "sku,price,Sale price,On sale,stock\n"
	wantFault(t, read(t, settings, top+"a,10,5,Nein,1\n", "price=Sale price"), `"On sale" contains "Nein"`, "yes or no")
	wantItems(t, read(t, settings, top+"a,10,5,,1\n", "price=Sale price"),
		wire.NewItem{SKU: "a", Price: 1000, Stock: 1})
}

func TestEveryFreeItemGetsANote(t *testing.T) {
	const free = "the price is 0, so buyers get the item for free"
	wantNote(t, read(t, settings, "sku,price,stock\na,0,1\nb,1,1\nc,0.00,1\n"), "items.csv: lines 2, 4: "+free)
	wantNote(t, read(t, settings, "sku,Betrag,stock\na,0,1\n", "price=Betrag"), "items.csv: line 2: "+free)
	got := read(t, settings+"items:\n- {sku: a, price_minor: 0, stock: 1}\n", "sku,price,stock\nb,1,1\n")
	if want := []string{"sale.yml: line 8: " + free}; !reflect.DeepEqual(got.Notes, want) {
		t.Errorf("got the notes %q, want %q", got.Notes, want)
	}
}

func TestVariantsGetDifferentNames(t *testing.T) {
	for headings, c := range map[string]struct{ first, second, want string }{
		"Item Name,Variation Name": {"Vase,20 cm", "Vase,30 cm", "Vase - 20 cm|Vase - 30 cm"},
		"Product,Variant":          {"Vase,20 cm", ",30 cm", "Vase - 20 cm|Vase - 30 cm"},
		"Title,Variant title":      {"Vase,Vase small", "Bowl,Regular", "Vase small|Bowl"},
		"Name,Variation":           {"Tea,Regular", "Tea,Large", "Tea - Regular|Tea - Large"},
		"Name,Option 1,Option 2":   {"Cap,S,Red", "Cap,M,Red", "Cap - S / Red|Cap - M / Red"},
		"Name,Size,Colour":         {"Cap,S,Red", "Cap,M,", "Cap - S / Red|Cap - M"},
		"Name,Variant":             {"Lamp,40123456789", "Desk,40123456790", "Lamp|Desk"},
		"Name,Option":              {"Shoe,41", "Shoe,42", "Shoe - 41|Shoe - 42"},
		"Name,Size":                {"Cap,S", "Hat,M", "Cap|Hat"},
	} {
		got := read(t, settings, "sku,price,stock,"+headings+"\na,1,1,"+c.first+"\nb,1,1,"+c.second+"\n")
		names := strings.Join(wire.Each(got.Sale.Items, func(item wire.NewItem) string { return item.Name }), "|")
		if len(got.Faults) > 0 || names != c.want {
			t.Errorf("%s: got %q with the faults %q, want %q", headings, names, got.Faults, c.want)
		}
	}
	wantNote(t, read(t, settings, "sku,Bezeichnung,price,stock\na,Vase,1,1\n"), "buyers see the SKUs")
}

func TestAVariantThatIsTooLongIsLeftOutOfTheName(t *testing.T) {
	for _, length := range []int{250, 3000} {
		got := read(t, settings, "name,sku,option,price,stock\nLamp,a,"+strings.Repeat("x", length)+",5,1\n")
		wantItems(t, got, wire.NewItem{SKU: "a", Name: "Lamp", Price: 500, Stock: 1})
		wantNote(t, got, "line 2: the variant is not added to the name")
	}
}

func TestRoundingErrorsOfTheExportingProgramAreRemoved(t *testing.T) {
	wantItems(t, read(t, settings, "sku;price;stock\ntea;8.149999999999;3\npot;4,600000000001;6.9999999999\n"),
		wire.NewItem{SKU: "tea", Price: 815, Stock: 3}, wire.NewItem{SKU: "pot", Price: 460, Stock: 7})
	wantFault(t, read(t, settings, "sku,price,stock\ntea,19.9901,3\n"), "more than 2 decimal places")
}

func TestOddStocksAndPricesAreAdjustedOrSkippedWithANote(t *testing.T) {
	const items = "sku,price,stock\ntea,8,-3\nbag,2,Unlimited\npot,30,4\nurn,On request,1\n"
	got := readWith(t, settings, items, salefile.Items{SkipIncomplete: true})
	wantItems(t, got, wire.NewItem{SKU: "tea", Price: 800}, wire.NewItem{SKU: "pot", Price: 3000, Stock: 4})
	wantNote(t, got, "line 2: the stock is negative, so it is read as 0")
	wantNote(t, got, "line 3: skipped, because the row's stock is not a number")
	wantNote(t, got, "line 5: skipped, because the row's price is not a number")

	wantFault(t, read(t, settings, "sku,price,stock\nbag,2,∞\n"), `stock "∞" is not a number`, "--skip-incomplete")
	wantFault(t, readWith(t, settings, "sku,price,stock\nbag,2,1O\n", salefile.Items{SkipIncomplete: true}), `"1O"`)
}

func TestUnusualSpacesAndFullWidthCharactersGiveTheSameSale(t *testing.T) {
	const clean = settings + "title: \"Soldes :\u00a0été\"\nitems:\n  - sku: tea\n    price: 19.90\n    stock: 12\n" +
		"  - {sku: pot, price: 5, stock: 1}\n"
	want := read(t, clean, "")
	if len(want.Faults) > 0 || want.Sale.Title != "Soldes :\u00a0été" {
		t.Fatalf("got %+v", want)
	}
	for name, sale := range map[string]string{
		"after a colon":     strings.ReplaceAll(clean, ": ", ":\u00a0"),
		"before a colon":    strings.ReplaceAll(clean, ": ", "\u00a0: "),
		"every space":       strings.NewReplacer("Soldes ", "Soldes ", " ", "\u00a0").Replace(clean),
		"at the line's end": strings.ReplaceAll(clean, "\n", "\u3000\n"),
		"full-width digits": strings.NewReplacer("19.90", "１９．９０", "12\n", "１２\n", "2027", "２０２７").Replace(clean),
	} {
		if got := read(t, sale, ""); len(got.Faults) > 0 || !reflect.DeepEqual(got.Sale, want.Sale) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	wantItems(t, read(t, settings, "ＳＫＵ,price,stock\ntea,１９．９０,１２\n"), want.Sale.Items[0])
	wantFault(t, read(t, settings, "sku,price,stock\ntea,١٩,1\n"), "the digits 0 to 9")
	wantFault(t, read(t, strings.Replace(clean, "currency: ", "currency：", 1), ""), "full-width colon", "line 2")
}

func TestASecondRowWithDifferentHeadingsIsAlwaysRefused(t *testing.T) {
	const top = "sku,price,stock\na,10,5\n"
	skip := salefile.Items{SkipIncomplete: true}
	for _, headings := range []string{
		"sku,stock,price", "Item no,Qty,Price (EUR)", "SKU,Menge,Preis", ",sku,price,stock",
	} {
		items := top + headings + "\nb,7,30\n"
		book := newBook(t, strings.Split(strings.ReplaceAll(items, ",", "|"), "\n")...).content()
		for _, content := range []string{items, book} {
			wantFault(t, read(t, settings, content), "line 3", "differ from the headings in line 1")
			wantFault(t, readWith(t, settings, content, skip), "line 3", "differ from the headings in line 1")
		}
	}
	wantItems(t, readWith(t, settings, top+"SKU,Price,Stock\nSKU-1,Price on request,Out of stock\nb,7,30\n", skip),
		wire.NewItem{SKU: "a", Price: 1000, Stock: 5}, wire.NewItem{SKU: "b", Price: 700, Stock: 30})
}
