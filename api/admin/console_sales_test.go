package admin_test

import (
	"os"
	"path/filepath"
	"testing"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"

	"github.com/chromedp/chromedp"
)

func TestStaffCannotReopenASaleThatAColleagueHasJustEnded(t *testing.T) {
	shop, d := newConsole(t)
	shop.Open(5, rig.Window(600))
	shop.Buy("ann")
	d.open("#/sales/kicks", "shoe")
	d.press("[name=edit]")
	d.fill("dialog", "ends_at", "2031-01-01T10:00", "max_lines", "0")
	shop.End()
	d.Await("h1", "ended")
	// The warning about the colleague's change comes first, although the server refuses the edit for two reasons.
	for _, refusal := range [][2]string{{"ends_at", "Someone has just changed"}, {"max_lines", "must be"}} {
		d.press("dialog [name=yes]")
		d.confirm("With the new end, buyers can order again")
		d.awaitFieldError("dialog", refusal[0], refusal[1])
		d.awaitDialogs(1)
		rig.Equal(t, "state", shop.Sale().State, sale.Ended)
	}
}

func TestStaffAreNotWarnedAboutTheirOwnEditAfterALostResponse(t *testing.T) {
	shop, d := newConsole(t)
	shop.Open(5)
	d.open("#/sales/kicks", "shoe")
	d.press("[name=editItem]")
	d.fill("dialog", "price_minor", "129")
	d.loseNextResponse("expect")
	d.press("dialog [name=yes]")
	d.confirm("may or may not")
	d.awaitDone("Price: 100.00 EUR → 129.00 EUR")
}

func TestStaffCanRestoreAValueThatAColleagueHasOverwritten(t *testing.T) {
	shop, d := newConsole(t)
	shop.Open(5, rig.Limit(1))
	d.open("#/sales/kicks", "shoe")
	d.press("[name=edit]")
	d.fill("dialog", "limit_per_buyer", "2")
	shop.Change(`{"limit_per_buyer": 3, "hidden": true}`).Is("200")
	d.confirm("Hide the sale until it starts is now yes")
	d.awaitFieldError("dialog", "limit_per_buyer", "changed this to 3")
	d.fill("dialog", "limit_per_buyer", "1")
	d.press("dialog [name=yes]")
	d.awaitDone("Limit per buyer: 3 → 1")
}

func TestStaffPostponeASaleWithAllOfItsTimesAndPublishIt(t *testing.T) {
	shop, d := newConsole(t)
	created := shop.Open(5, rig.Limit(1), func(s *wire.NewSale) {
		s.EarlyStartsAt, s.StartsAt = "2021-01-10T09:00:00Z", "2031-01-10T09:00:00Z"
		s.DrawAt, s.EndsAt = "2031-01-11T09:00:00Z", "2031-01-12T09:00:00Z"
	})
	d.open("#/sales/kicks", "shoe")
	d.Await("h1", "early access")
	d.checkLayout("draw-sale")
	d.press("[name=edit]")
	d.fill("dialog", "starts_at", "2031-01-17T10:00", "max_lines", "4")
	d.awaitFieldError("dialog", "max_lines", "nobody can ever order several")
	d.press("dialog [name=yes]")
	d.confirm("Are you sure?")
	d.awaitDialogs(0)
	shop.Admin.Get(kicks).Has(`{"early_starts_at": "2021-01-17T09:00:00.000Z", "draw_at": "2031-01-18T09:00:00.000Z",
		"ends_at": "2031-01-19T09:00:00.000Z"}`)

	d.Run(chromedp.Focus(chromedp.CSS("[name=pause][value=shoe]")), chromedp.KeyEvent("\r"))
	d.Await("#items", "Resume")
	rig.Equal(t, "the focus", d.Eval(`document.activeElement.ariaLabel`), "Resume: shoe")
	d.open("#/sales/kicks/publish", `<doorbuster-sale sale="kicks"`)
	rig.Contains(t, d.Text("main"), "Announce before the draw", "/draws/kicks?commitment="+created.Draw.Commitment)
	d.checkLayout("publish")

	shop.Open(5, rig.Named("raffle"), rig.InShop)
	d.open("#/sales/raffle/publish", "DOORBUSTER_SHOP_URL is not set")
}

func TestStaffCreateASaleFromExactlyWhatThePreviewShows(t *testing.T) {
	shop, d := newConsole(t)
	d.open("#/new", "New sale")
	d.fill("main", "slug", "kicks", "title", "Kicks", "currency", "EUR", "starts_at", "2021-01-01T10:00")
	file := filepath.Join(t.TempDir(), "items.csv")
	rig.Check(t, os.WriteFile(file, []byte("sku,price,stock\nshoe,500,7\n"), 0o600))
	d.Run(chromedp.SetUploadFiles(chromedp.CSS("[name=file]"), []string{file}))
	d.Await("#preview", "500.00 EUR")
	rig.Check(t, os.WriteFile(file, []byte("sku,price,stock\nother,1,1000\n"), 0o600))

	d.Run(chromedp.Focus(chromedp.CSS("[name=title]")), chromedp.KeyEvent("\r"))
	rig.Equal(t, "Enter has sent the form", d.Eval(`document.querySelector("main form").ariaBusy`), "null")
	d.open("#/doctor", "Doctor")
	d.Eval(`history.back()`)
	d.Await("#preview", "500.00 EUR")

	d.fill("main", "currency", "JPY")
	d.press("[name=create]")
	d.Await("main", "The preview of the file has just changed")
	d.Await("#preview", "500 JPY")
	d.press("[name=create]")
	d.Await("dialog", "the sale ends at once")
	d.press("dialog [name=no]")
	d.awaitDialogs(0)
	shop.Admin.Get(kicks).Is("sale_not_found")
	d.fill("main", "starts_at", "2031-01-01T10:00")
	d.press("[name=create]")
	d.Await("h1", "scheduled")
	shop.Admin.Get(kicks).Has(`{"currency": "JPY", "items": [{"sku": "shoe", "price_minor": 500, "stock": 7}]}`)

	d.press(`[name=pause][value=""]`)
	d.press(`[name=resume][value=""]`)
	d.Await("dialog", "The sale has not started yet")
}
