package admin_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// consoleDriver operates the console in a browser, by clicking buttons and filling in forms.
type consoleDriver struct {
	rig.Browser
	t *testing.T
}

// atEachWidth runs the test twice, with the screen widths of a desktop and of a phone. The browser's time zone is
// Europe/Berlin.
func atEachWidth(t *testing.T, test func(*testing.T, *rig.Shop, consoleDriver)) {
	t.Parallel()
	for _, width := range []int64{1200, 390} {
		t.Run(fmt.Sprint(width), func(t *testing.T) {
			shop, d := newConsole(t)
			d.Run(chromedp.EmulateViewport(width, 800))
			test(t, shop, d)
		})
	}
}

// newConsole starts a shop, and opens its console as the operator "robin".
func newConsole(t *testing.T) (*rig.Shop, consoleDriver) {
	t.Parallel()
	shop := rig.NewShop(t)
	browser := openConsole(t, shop, servers.AdminKey, "")
	zone := emulation.SetTimezoneOverrideParams{TimezoneID: "Europe/Berlin"}
	rig.Must(chromedp.Call(browser.Tab, emulation.SetTimezoneOverride, zone))(t)
	return shop, consoleDriver{Browser: browser, t: t}
}

func (d consoleDriver) open(hash, text string) {
	d.t.Helper()
	d.Eval(`document.querySelector("main").replaceChildren(), location.hash = ` + rig.JSON(hash))
	d.Await("main", text)
}

// runOn waits until an element matches the selector, and then runs the JavaScript code in script. The script can use
// the variable "e", which is the last matching element.
func (d consoleDriver) runOn(selector, script string) {
	d.t.Helper()
	find := `[...document.querySelectorAll(` + rig.JSON(selector) + `)].at(-1)`
	rig.Within(d.t, 30*time.Second, selector+" exists", func() bool {
		return d.Eval(`((e) => { if (e) { `+script+` } return Boolean(e); })(`+find+`)`) == "true"
	})
}

func (d consoleDriver) press(selector string) {
	d.t.Helper()
	d.runOn(selector, `e.click()`)
}

// The method "fill" sets the values of form fields. The parameter "within" is a CSS selector for the element that
// contains the fields. In the parameter "pairs", each field name is followed by the value for that field.
func (d consoleDriver) fill(within string, pairs ...string) {
	d.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		d.runOn(within+" [name="+pairs[i]+"]",
			`e.value = `+rig.JSON(pairs[i+1])+`; e.dispatchEvent(new Event("input", {bubbles: true}))`)
	}
}

// The method `confirm` waits until the topmost dialog shows the text, and then clicks the button that confirms the
// action.
func (d consoleDriver) confirm(text string) {
	d.t.Helper()
	d.Await("dialog:last-of-type", text)
	d.press("dialog [name=yes]")
}

// awaitDone waits until no dialog is open, and the view shows the text.
func (d consoleDriver) awaitDone(text string) {
	d.t.Helper()
	d.Await("main", text)
	d.awaitDialogs(0)
}

// awaitDialogs waits until exactly n dialogs are open.
func (d consoleDriver) awaitDialogs(n int) {
	d.t.Helper()
	rig.Eventually(d.t, fmt.Sprint(n, " dialogs are open"), func() bool {
		return d.Eval(`document.querySelectorAll("dialog").length`) == fmt.Sprint(n)
	})
}

func (d consoleDriver) awaitFieldError(within, name, text string) {
	d.t.Helper()
	d.Await(within+" .field:has([name="+name+"])", text)
}

func (d consoleDriver) checkLayout(name string) {
	d.t.Helper()
	d.CheckLayouts(name)
}

func TestStaffCreateCopyAndDeleteASale(t *testing.T) {
	atEachWidth(t, func(t *testing.T, shop *rig.Shop, d consoleDriver) {
		d.press(`a[href="#/new"]`)
		d.fill("main", "slug", "Kicks!", "currency", "eur", "starts_at", "2031-07-01T10:00")
		d.fill("#items", "sku", "shoe", "name", "<i>Shoe</i>", "price_minor", "1,299",
			"stock", "many", "pools", "shelf")
		d.press("[name=create]")
		d.awaitFieldError("main", "title", "This field is required")
		d.awaitFieldError("#items", "price_minor", "such as 1299.00")
		d.awaitFieldError("#items", "stock", "whole number")
		d.checkLayout("form-with-faults")
		d.fill("main", "title", "Spring <b>drop</b>")
		d.fill("#items", "price_minor", "129,9", "stock", "5")
		d.press("[name=create]")
		d.awaitFieldError("main", "slug", "Short name must be")
		d.fill("main", "slug", "kicks")
		d.press("[name=create]")
		d.awaitFieldError("#items", "pools", "not one of the sale's pools")
		d.press("[name=add-pool]")
		d.fill("#pools", "name", "shelf", "stock", "4")

		file := filepath.Join(t.TempDir(), "items.csv")
		rig.Check(t, os.WriteFile(file, []byte("Item no;Name;Price;Stock\n0041;=1+1;4,99;7\n"), 0o600))
		d.Run(chromedp.SetUploadFiles(chromedp.CSS("[name=file]"), []string{file}))
		d.Await("#preview", "under Columns")
		d.runOn("[name=column]", `e.value = "sku=Item no"; e.dispatchEvent(new Event("change", {bubbles: true}))`)
		d.Await("#preview", "4.99 EUR")
		d.checkLayout("form")
		d.press("[name=create]")
		d.Await("h1", "Spring <b>drop</b>")
		const items = `[{"sku": "shoe", "price_minor": 12990, "pools": ["shelf"]}, {"sku": "0041", "price_minor": 499}]`
		shop.Admin.Get(kicks).Has(`{"starts_at": "2031-07-01T08:00:00.000Z", "ends_at": "2031-07-01T10:00:00.000Z",
			"payment_window_seconds": 600, "items": ` + items + `}`)
		d.press(`[name=pause][value=""]`)
		d.Await("h1", "scheduled paused")

		d.open("#/sales/kicks/copy", "Copy Spring")
		rig.Equal(t, "the copy's title", d.Eval(`document.querySelector("[name=title]").value`), "")
		d.fill("main", "slug", "again", "title", "Again", "starts_at", "2032-01-01T10:00")
		d.press("[name=create]")
		d.Await("main", "again ·")
		shop.Admin.Get("/v1/sales/again").Has(`{"ends_at": "2032-01-01T11:00:00.000Z", "items": ` + items + `}`)
		d.press("[name=delete]")
		d.confirm("This sale has no orders")
		d.Await("h1", "Sales")
		d.checkLayout("sales")
		shop.Admin.Get("/v1/sales").Has(`{"sales": [{"slug": "kicks"}]}`)
	})
}

func TestStaffEditASaleWithoutOverwritingConcurrentChanges(t *testing.T) {
	atEachWidth(t, func(t *testing.T, shop *rig.Shop, d consoleDriver) {
		shop.Open(5, rig.Window(600))
		d.open("#/sales/kicks", "shoe")
		d.press("[name=edit]")
		d.fill("dialog", "title", "Mine", "payment_window_seconds", "15", "ends_at", "2001-01-01T10:00")
		shop.Change(`{"title": "Theirs", "limit_per_buyer": 3}`).Is("200")
		d.press("dialog [name=yes]")
		d.Await("dialog:last-of-type", "the sale ends at once")
		d.press("dialog [name=no]")
		d.awaitDialogs(1)
		d.fill("dialog", "ends_at", "2031-01-01T10:00")
		d.press("dialog [name=yes]")
		d.awaitFieldError("dialog", "title", "Someone has just changed this to Theirs")
		d.checkLayout("edit")
		d.press("dialog [name=yes]")
		d.awaitDone("Payment window: 10 minutes → 15 minutes")
		shop.Admin.Get(kicks).Has(`{"title": "Mine", "limit_per_buyer": 3, "ends_at": "2031-01-01T09:00:00.000Z"}`)

		d.press("[name=editItem]")
		d.fill("dialog", "price_minor", "129")
		d.press("dialog [name=yes]")
		d.awaitDone("Price: 100.00 EUR → 129.00 EUR")
		d.press("[name=addPool]")
		d.fill("dialog", "name", "shelf", "stock", "2")
		d.press("dialog [name=yes]")
		d.awaitDone("pool added")
		// The stock tables may refresh a moment later than the change log, so wait for the new pool to appear.
		d.Await("[name=removePool]", "Remove")
		const long = "a-very-long-sku-0123456789012345678901234567890123456789012345678901234567890123456789"
		d.press("[name=addItem]")
		d.fill("dialog", "sku", long, "price_minor", "5", "stock", "1", "pools", "shelf")
		d.press("dialog [name=yes]")
		d.awaitDone("item added")
		d.checkLayout("stock")
		d.press("[name=removeItem][value=" + long + "]")
		d.confirm("Remove " + long)
		d.awaitDone("item removed")
		d.press("[name=removePool]")
		d.confirm("Remove shelf")
		d.awaitDone("pool removed")
		d.open("#/sales/kicks/log", "with 1 item")
		d.checkLayout("log")
		d.open("#/sales/kicks/audit", "are consistent")
		d.checkLayout("audit")
	})
}

func TestSupportChangesCancelsRefundsAndErases(t *testing.T) {
	atEachWidth(t, func(t *testing.T, shop *rig.Shop, d consoleDriver) {
		shop.Open(9, rig.Hall(9), rig.Window(600))
		o := shop.BuyBasket("ann", "2 adult")
		for _, bot := range []string{"bot-1", "bot-2"} {
			shop.Pay(shop.BuyBasket(bot, "1 child").ID, "ch_"+bot).Is("200")
		}
		d.open("#/search/ann%09Ann%20Smith", "2 × adult")
		d.checkLayout("search")
		d.open("#/orders/"+string(o.ID), "unpaid")
		shop.Pay(o.ID, "ch_ann").Is("200")
		d.Await(".figures", "confirmed")
		d.press("[name=change]")
		d.fill("dialog", "line0", "1", "added", "child")
		d.press("dialog [name=yes]")
		d.awaitDone("80.00 EUR")
		d.press("[name=block]")
		d.confirm("Block ann?")
		d.awaitDone("ann blocked")
		d.checkLayout("order")
		d.press("[name=unblock]")
		d.awaitDone("Block buyer")
		d.press("[name=cancel]")
		d.confirm("120.00 EUR will need to be refunded")
		d.awaitDone("refund due")

		d.open("#/sales/kicks", "Cancel orders")
		d.press("[name=cancelMany]")
		d.fill("dialog", "buyers", "bot-1\nbot-2\nbot-3")
		d.press("dialog [name=yes]")
		d.Await("dialog", "2 paid orders will not be cancelled")
		d.press("dialog [name=even_if_confirmed]")
		d.press("dialog [name=yes]")
		d.Await("dialog:last-of-type", "No order was found for: \"bot-3\"")
		d.checkLayout("cancel-many")
		rig.Equal(t, "cancelled by the preview", shop.Sale().Totals.Cancelled, 1)
		// The dialog shows a preview of the orders that will be cancelled. The order below is placed after the preview,
		// so the dialog must not cancel that order.
		shop.Pay(shop.BuyBasket("bot-3", "1 child").ID, "ch_late").Is("200")
		d.confirm("40.00 EUR will need to be refunded")
		d.awaitDone("3 cancelled")

		d.open("#/sales/kicks/refunds", "160.00 EUR must be refunded")
		d.checkLayout("refunds")
		for _, left := range []string{"140.00 EUR must", "120.00 EUR must", "Nothing is left"} {
			d.press("[name=refunded]")
			d.confirm("does not send any money")
			d.awaitDone(left)
		}
		d.open("#/sales/kicks", "End sale")
		d.press("[name=end]")
		d.confirm("closes for good")
		d.Await("h1", "closed")
		d.open("#/orders/"+string(o.ID), "Erase buyer")
		d.press("[name=erase]")
		d.confirm("cannot be undone")
		d.awaitDone("erased-")
		rig.Equal(t, "the Erase button of an erased order", d.Text("[name=erase]"), "")
		d.open("#/sales/kicks", "Delete")
		d.press("[name=delete]")
		d.fill("dialog", "confirm", "kicks")
		d.confirm("also deletes 4 orders")
		d.Await("main", "No sale is live or coming")
	})
}

func TestTheConsoleShowsUnknownValuesAndFailedRequests(t *testing.T) {
	t.Parallel()
	stores := rig.NewStores(t)
	link, _ := stores.RedisLink()
	shop := stores.Start(func(c *app.Config) {
		c.RedisURL = "redis://" + link.Address
		c.Door.BuyerRate = 1
	})
	shop.Open(50)
	for i := range 5 {
		shop.Buyer("hasty").Order(rig.Slug, fmt.Sprint(i), `{"sku": "shoe"}`)
	}
	d := consoleDriver{Browser: openConsole(t, shop, servers.AdminKey, "#/sales/kicks"), t: t}
	d.Await(".split", "rate limited")
	link.Cut()
	d.Await("#alarm", "Redis is unreachable")
	d.Await(".figures", "Backlog\nunknown")
	d.Await(".split", "Unknown")
	d.checkLayout("redis-unreachable")
	d.open("#/", "not selling")
	d.Await("#health", "Redis is unreachable")
	rig.Check(t, link.Restore())

	d.open("#/doctor", "Doctor")
	d.Await("main", "MySQL clock")
	d.checkLayout("doctor")
	rehearsed := shop.Open(1, rig.Named("trial"), func(s *wire.NewSale) { s.Rehearsal = true })
	d.open("#/search/"+string(shop.Recorded(shop.OrderFrom(rehearsed.Slug, "ann")).ID), "1 × shoe")

	d.open("#/sales/kicks", "Pause sale")
	d.Eval(`window.online = window.fetch, window.fetch = () => Promise.reject(new TypeError("offline"))`)
	d.press(`[name=pause][value=""]`)
	d.Await("#trouble", "out of date")
	d.Eval(`window.fetch = window.online`)
	rig.Eventually(t, "the stale-data warning is gone", func() bool { return d.Text("#trouble") == "" })
	rig.Contains(t, d.Text("#banners"), "“Pause sale” failed")
	rig.Equal(t, "state", shop.Sale().State, sale.Open)

	d.press("[name=restock]")
	d.fill("dialog", "delta", "5")
	d.Eval(`window.fetch = (...request) => new Promise((go) => setTimeout(go, 1500)).then(() => online(...request))`)
	d.press("dialog [name=yes]")
	d.press("dialog [name=no]")
	// The dialog must stay open while its request is still running, even though the user tried to close it.
	rig.Contains(t, d.Text("dialog"), "Restock shoe")
	d.awaitDone("+5, to 55")
}
