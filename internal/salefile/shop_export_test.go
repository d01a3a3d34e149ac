package salefile_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"doorbuster/internal/salefile"
	"doorbuster/internal/wire"
)

func TestShopExportsAreReadWithoutEditing(t *testing.T) {
	for file, skipNote := range map[string]string{
		"shopify-older.csv":       "line 5: skipped, because the row only adds a picture",
		"shopify-current.csv":     "line 5: skipped, because the row only adds a picture",
		"woocommerce-older.csv":   "lines 2, 6: skipped, because the product is only the parent",
		"woocommerce-current.csv": "lines 2, 6: skipped, because the product is only the parent",
		"magento-1.csv":           "line 4: skipped, because the row only adds details to the product above",
		"magento-2.csv":           "line 4: skipped, because the row is a store view",
	} {
		t.Run(file, func(t *testing.T) {
			export, err := os.ReadFile("testdata/" + file)
			if err != nil {
				t.Fatal(err)
			}
			got := read(t, settings, string(export))
			wantItems(t, got,
				wire.NewItem{SKU: "0071", Name: "Parka - S / Moss", Price: 14950, Stock: 1200},
				wire.NewItem{SKU: "0072", Name: "Parka - M / Moss", Price: 14950, Stock: 0},
				wire.NewItem{SKU: "WAX-1", Name: "Wax, crème", Price: 790, Stock: 30})
			wantNote(t, got, skipNote)
			wantNote(t, got, "the stock is negative")
			wantNote(t, got, "not published")
		})
	}
}

func TestAnExportWithReducedPricesAsksWhichPriceToUse(t *testing.T) {
	for offer, export := range map[string]string{
		"Sale price": "Type,SKU,Stock,Sale price,Regular price\nsimple,tea,3,8,12\nsimple,pot,4,,30\n",
		"special_price": "sku,store_view_code,product_type,qty,special_price,price\n" +
			"tea,,simple,3,8,12\npot,,simple,4,,30\n",
	} {
		wantFault(t, read(t, settings, export), `--column price="`+offer+`"`)
		got := read(t, settings, export, "price="+offer)
		regular := map[string]int64{"Sale price": 1200}[offer] // only WooCommerce has a column "Regular price"
		wantItems(t, got,
			wire.NewItem{SKU: "tea", Price: 800, Stock: 3, RegularPrice: regular},
			wire.NewItem{SKU: "pot", Price: 3000, Stock: 4})
		wantNote(t, got, "line 3: there is no reduced price")
	}
	const added = "Handle,Variant SKU,Variant Inventory Qty,Variant Price,Flash price\ntea,tea,3,12,8\n"
	wantFault(t, read(t, settings, added), `--column price="Flash price"`)
}

func TestIncompleteRowsAreSkippedOnlyOnRequest(t *testing.T) {
	const export = "Type,SKU,Stock,Regular price\nsimple,tea,3,8\n"
	for row, missing := range map[string]string{
		"variation,pot,parent,30": "stock",
		"simple,pot,,30":          "stock",
		"simple,,4,30":            "sku",
		"simple,pot,4,":           "price",
	} {
		wantFault(t, read(t, settings, export+row), "line 3: "+missing+" is missing", "--skip-incomplete")
		got := readWith(t, settings, export+row, salefile.Items{SkipIncomplete: true})
		wantItems(t, got, wire.NewItem{SKU: "tea", Price: 800, Stock: 3})
		wantNote(t, got, "line 3: skipped, because the row has no "+missing)
	}
}

func TestAnExportCanBeReadAfterASpreadsheetHasSavedIt(t *testing.T) {
	got := read(t, settings, "Handle,Title,Option1 Value,Variant SKU,Variant Inventory Qty,Variant Price\n"+
		"tea,Tea,S,t1,9,8\n"+
		"TEA,,M,t2,(2),8\n"+
		"pot,,L,p3,−1,8\n"+
		"Total,,,,6,\n")
	wantItems(t, got,
		wire.NewItem{SKU: "t1", Name: "Tea - S", Price: 800, Stock: 9},
		wire.NewItem{SKU: "t2", Name: "Tea - M", Price: 800},
		wire.NewItem{SKU: "p3", Name: "pot - L", Price: 800})
	wantNote(t, got, "line 4: no row has the product's title")

	got = read(t, settings, "Type,SKU,Name,Stock,Regular price,Attribute 1 value(s)\n"+
		"variation,t1,Tea &ndash; S,9,8,S\n")
	wantItems(t, got, wire.NewItem{SKU: "t1", Name: "Tea – S", Price: 800, Stock: 9})
}

func TestAFileOverTheRowLimitIsRefusedAndNotTruncated(t *testing.T) {
	export := "Handle,Variant SKU,Variant Inventory Qty,Variant Price\n" + strings.Repeat("tea,,,\n", 100_000)
	wantFault(t, read(t, settings, export+"pot,pot,1,1\n"), "at most 100000 rows")
}

func TestAShopifyExportWithoutStockSaysWhy(t *testing.T) {
	const export = "Handle,Variant SKU,Variant Inventory Tracker,Variant Price\ntea,tea,shopify,8\n"
	wantFault(t, read(t, settings, export), "no stock column", "several locations")
}

func TestPictureRowsDoNotCountTowardsTheItemLimit(t *testing.T) {
	var export strings.Builder
	export.WriteString("Handle,Variant SKU,Variant Inventory Qty,Variant Price,Image Src\n")
	for i := range 5000 {
		fmt.Fprintf(&export, "p%[1]d,%[1]d,1,1,a.jpg\np%[1]d,,,,b.jpg\np%[1]d,,,,c.jpg\n", i)
	}
	if got := read(t, settings, export.String()); len(got.Faults) > 0 || len(got.Sale.Items) != 5000 {
		t.Errorf("got %d items and the faults %q", len(got.Sale.Items), got.Faults)
	}
}
