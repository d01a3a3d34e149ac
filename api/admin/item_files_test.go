package admin_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/xuri/excelize/v2"

	"doorbuster/test/rig"
)

func TestStaffImportAWorkbookAndCopyTheSaleAcrossAClockChange(t *testing.T) {
	book := excelize.NewFile()
	rig.Check(t, book.SetSheetRow("Sheet1", "A1", &[]string{"SKU", "Price", "Stock"}))
	rig.Check(t, book.SetSheetRow("Sheet1", "A2", &[]float64{4006381333931, 19.9, 7}))
	content := rig.Must(book.WriteToBuffer())(t).Bytes()

	atEachWidth(t, func(t *testing.T, shop *rig.Shop, d consoleDriver) {
		file := filepath.Join(t.TempDir(), "items.xlsx")
		rig.Check(t, os.WriteFile(file, content, 0o600))
		d.press(`a[href="#/new"]`)
		d.fill("main", "slug", "kicks", "title", "Spring", "currency", "EUR", "starts_at", "2031-03-08T10:00",
			"ends_at", "2031-03-09T10:00")
		d.Run(chromedp.SetUploadFiles(chromedp.CSS(`[name=file][accept*=".xlsx"]`), []string{file}))
		d.Await("#preview", "19.90 EUR")
		d.press("[name=create]")
		d.Await("h1", "Spring")
		shop.Admin.Get(kicks).Has(`{"items": [{"sku": "4006381333931", "price_minor": 1990, "stock": 7}]}`)

		// In the browser's time zone, the clocks change on 30 March 2031. The copy must still end at 10:00.
		d.open("#/sales/kicks/copy", "Copy Spring")
		d.fill("main", "slug", "again", "title", "Again", "starts_at", "2031-03-29T10:00")
		d.press("[name=create]")
		d.Await("main", "again ·")
		shop.Admin.Get("/v1/sales/again").Has(`{"starts_at": "2031-03-29T09:00:00.000Z",
			"ends_at": "2031-03-30T08:00:00.000Z"}`)
	})
}
