package salefile_test

import (
	"testing"

	"github.com/xuri/excelize/v2"

	"doorbuster/internal/wire"
)

func TestAPriceInABuiltInCurrencyFormatGetsANote(t *testing.T) {
	book := newBook(t, "sku|price|stock", "a|10|5", "b|10|5", "c|10|5")
	for cell, id := range map[string]int{"B2": 7, "B3": 44, "B4": 4} {
		style, err := book.NewStyle(&excelize.Style{Font: &excelize.Font{Size: float64(id)}})
		check(t, err)
		book.Styles.CellXfs.Xf[style].NumFmtID = &id // NewStyle ignores some built-in formats
		check(t, book.SetCellStyle(firstSheet, cell, cell, style))
	}
	got := read(t, settings, book.content())
	wantNote(t, got, "lines 2, 3: the price has a format whose currency symbol depends on the computer's region")
	wantNote(t, got, "read as EUR")
}

func TestAPriceWithTextBetweenItsDigitsIsRefused(t *testing.T) {
	book := func(code string) string {
		return newBook(t, "sku|price|stock", "a|1999|5").format("B2", code).content()
	}
	for _, code := range []string{`0"."00`, `0\,00 "€"`, `0"€"00`, `0-00`, `0\ 00`} {
		wantFault(t, read(t, settings, book(code)), "line 2", "the number 1999", "text between the digits")
	}
	for _, code := range []string{`#,##0.00 "€"`, `#\ ##0.00`, `_-* #,##0.00\ "€"_-;\-0;0;_-@_-`, "0.00E+00"} {
		wantItems(t, read(t, settings, book(code)), wire.NewItem{SKU: "a", Price: 199900, Stock: 5})
	}
}

func TestASKUKeepsOnlyTheLeadingZerosOfItsFormat(t *testing.T) {
	for _, c := range []struct{ stored, code, want string }{
		{"12345", "#,##0", "12345"},
		{"12346", "0.00", "12346"},
		{"1234.5", "0", "1234.5"},
		{"123", "000-000", "000123"},
		{"7", `"No. "000.00`, "007"},
		{"4006381333932", "00000000000000", "04006381333932"},
		{"tea", `"No. "@`, "tea"},
	} {
		book := newBook(t, "sku|price|stock", c.stored+"|5|1").format("A2", c.code)
		wantItems(t, read(t, settings, book.content()), wire.NewItem{SKU: c.want, Price: 500, Stock: 1})
	}
}
