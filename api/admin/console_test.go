package admin_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"doorbuster/internal/money"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// openConsole opens the console in a browser, and logs in as the user "robin". The parameter "key" is the password. The
// parameter "hash" is the URL fragment, which selects the page of the console.
func openConsole(t *testing.T, shop *rig.Shop, key, hash string) rig.Browser {
	t.Helper()
	browser := rig.NewBrowser(t)
	withLogin := strings.Replace(shop.Admin.URL, "//", "//robin:"+key+"@", 1)
	browser.Run(chromedp.EmulateViewport(1200, 800), chromedp.Navigate(withLogin+"/"+hash))
	return browser
}

// exportedSum downloads a CSV export of the sale "kicks". It returns the sum of the named column, formatted in euros.
func exportedSum(t *testing.T, shop *rig.Shop, export, name string) string {
	t.Helper()
	var total int64
	cells := column(t, shop.Admin.Get("/v1/sales/kicks/"+export), name)
	for cell := range strings.SplitSeq(cells, "|") {
		total += rig.Must(strconv.ParseInt(cell, 10, 64))(t)
	}
	return money.Format(total, "EUR")
}

func TestAnOperatorRunsASaleFromTheConsoleByKeyboard(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(6, rig.Window(600), func(s *wire.NewSale) {
		s.Title = "<b>x</b>"
		s.Items = append(s.Items, wire.NewItem{SKU: "=1+1", Name: "名前<img src=x>", Price: 1, Stock: 1})
	})
	var last sale.OrderID
	for i := range 6 {
		last = shop.Buy(fmt.Sprint("<i>buyer</i>-", i)).ID
		shop.Act(last, "payments", fmt.Sprintf(`{"reference": "ch_%d", "amount_minor": %d}`, i, 10000+i)).Is("200")
	}
	shop.Order("late").Is("sold_out")
	shop.Act(last, "cancel", `{"even_if_confirmed": true}`).Is("200")
	shop.Pay(last, "again").Is("200")
	shop.Act(last, "refunds", `{"reference": "again"}`).Is("200")

	browser := openConsole(t, shop, servers.AdminKey, "")
	press := func(selector, keys string) {
		browser.Run(chromedp.Focus(chromedp.CSS(selector)), chromedp.KeyEvent(keys))
	}
	browser.Await("main", "<b>x</b>")
	browser.Screenshot("sales")
	press("main td a", "\r")
	browser.Await("#items", "名前<img src=x>")
	browser.Await(".split", "sold out\t1")
	browser.Await(".split", "6 orders")

	rig.Contains(t, browser.Text(".figures"),
		"Takings\n"+exportedSum(t, shop, "payments.csv?status=applied", "amount_minor"),
		"Refunds due\n"+exportedSum(t, shop, "payments.csv?status=refund_due", "amount_minor"),
		exportedSum(t, shop, "payments.csv?status=refunded", "amount_minor")+" refunded",
		"worth "+exportedSum(t, shop, "orders.csv?status=confirmed", "total_minor"),
	)

	press("[name=pause]", "\r")
	browser.Await("h1", "paused")
	shop.Order("ann").Is("sale_paused")
	// The "Pause" button has changed to "Resume". An operator who has not noticed that the sale is already paused might
	// press Enter twice more. The first Enter opens a dialog that asks whether to resume the sale. The second Enter
	// must not confirm that dialog, so the sale must stay paused.
	press("[name=resume]", "\r\r")
	shop.Order("ann").Is("sale_paused")
	press("[name=resume]", "\r")
	press("dialog [name=yes]", "\r")
	browser.Await("h1", "open")
	// While a modal dialog is open, the page behind it receives no key presses.
	rig.Eventually(t, "the dialog has closed", func() bool {
		return browser.Eval(`document.querySelectorAll("dialog[open]").length`) == "0"
	})

	press("[name=restock]", "\r")
	browser.Await("dialog", "Restock shoe")
	browser.Run(chromedp.KeyEvent("-9\r"))
	browser.Await("dialog", "You can remove at most 1 unit,")
	browser.Run(chromedp.KeyEvent("\b\b50\tfound a box\r"))
	browser.Await("main", "stock changed\toperator robin\tshoe: +50, to 56 · found a box")
	browser.Await("main", "Paused: no → yes")
	rig.Equal(t, "available", shop.Available(), 51)
	browser.Screenshot("sale")

	browser.Run(chromedp.EmulateViewport(360, 740))
	browser.CheckLayouts("sale")
	rig.Contains(t, browser.Text("#items"), "名前<img src=x>", "100.00 EUR")
	browser.Screenshot("phone")
	browser.Run(chromedp.EmulateViewport(1200, 800))

	press("#search input", "ch_5\r")
	browser.Await("main", "<i>buyer</i>-5")
	press("main a", "\r")
	browser.Await("main", "payment refunded")
	browser.Screenshot("order")
	rig.Equal(t, "injected elements", browser.Eval(`document.querySelectorAll("main i, main img").length`), "0")
	const fromOutside = `performance.getEntriesByType("resource").filter((r) => new URL(r.name).host !== location.host)`
	rig.Equal(t, "requests to other hosts", browser.Eval(fromOutside+".length"), "0")
}

func TestTheViewersConsoleHasNoControlsAndSaysWhenItIsStale(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(3, func(s *wire.NewSale) { s.Currency = "JPY" })
	browser := openConsole(t, shop, servers.ViewerKey, "#/sales/kicks")
	browser.Await("#items", "10,000 JPY")
	rig.Equal(t, "buttons", browser.Eval(`document.querySelectorAll("main button").length`), "0")
	shop.Buy("ann")
	browser.Await(".figures", "Confirmed orders\n1")
	browser.Await("#settings", "Grace period\n")
	for hash, text := range map[string]string{"#/new": "You cannot create a sale", "#/sales/kicks/orders": "ann"} {
		browser.Eval(`location.hash = ` + rig.JSON(hash))
		browser.Await("main", text)
		rig.Equal(t, "controls", browser.Eval(`document.querySelectorAll("main :is(button, input)").length`), "0")
	}

	browser.Click(`a[href="queues/"]`)
	browser.Await("body", "Queue Size")
	browser.Run(chromedp.Navigate(shop.Admin.URL + "/docs"))
	browser.Await("body", "Cancel many orders")
	browser.Run(chromedp.Navigate(shop.Admin.URL))
	browser.Await("main", "kicks")
	shop.Stop()
	browser.Await("#trouble", "out of date")
}

func TestTheConsoleAndTheExportsShowAWaitlistAndItsDraw(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1, rig.DrawIn(time.Minute), rig.Window(600))
	ann := shop.Join("ann", "1 shoe")
	shop.Join("bob", "1 shoe")
	waiting := shop.Admin.Get("/v1/sales/kicks/orders.csv?status=waiting")
	rig.Equal(t, "buyers", column(t, waiting, "buyer"), "ann|bob")
	rig.Contains(t, column(t, waiting, "lot"), ann.Lot)
	rig.Equal(t, "the metric", shop.Metric("doorbuster_waiting_orders"), 2)

	browser := openConsole(t, shop, servers.AdminKey, "#/sales/kicks")
	browser.Await("main", "Waiting orders: 2")
	browser.Await("main", "hidden until the draw")
	shop.Change(rig.DrawNow).Is("200")
	browser.Await("main", shop.AwaitDraw().Secret)
	browser.Await("main", "Waiting orders: 1")
	browser.Screenshot("draw")
	rig.Equal(t, "the winner", column(t, shop.Admin.Get("/v1/sales/kicks/orders.csv?status=unpaid"), "place"), "1")
	browser.Eval(`location.hash = "#/orders/` + string(ann.ID) + `"`)
	browser.Await("main", ann.Lot)
	browser.Screenshot("entrant")
}

func TestTheConsoleShowsPoolsLinesAndMetadata(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(9, rig.Hall(5), rig.Window(600))
	order := wire.NewOrder{Buyer: new("ann"), Lines: rig.Lines("2 adult, 2 child")}
	order.Metadata = wire.Texts{"<b>name</b>": new("=1+1\tx\n<img src=x>")}
	o := shop.Recorded(shop.OrderWith("k", order))
	shop.ChangeLines(rig.Decode[wire.Paid](shop.Pay(o.ID, "ch")).Order, "2 adult, 1 child").Is("200")
	for range 2 {
		shop.Act(o.ID, "refunds", `{"reference": "ch", "refund_reference": "seat", "amount_minor": 2000}`).Is("200")
	}

	browser := openConsole(t, shop, servers.AdminKey, "#/sales/kicks")
	browser.Await("#pools", "hall\t5\t2\t0\t3")
	rig.Equal(t, "refunded", exportedSum(t, shop, "payments.csv", "refunded_minor"), "20.00 EUR")
	rig.Contains(t, browser.Text(".figures"),
		"20.00 EUR refunded", "Takings\n140.00 EUR", "worth "+exportedSum(t, shop, "lines.csv", "total_minor"))
	browser.Click("[name=restockPool]")
	browser.Await("dialog", "Restock hall")
	browser.Run(chromedp.KeyEvent("10\r"))
	browser.Await("main", "pool hall: +10, to 15")
	browser.Screenshot("pools")

	browser.Eval(`location.hash = "#/orders/` + string(o.ID) + `"`)
	browser.Await("main", "adult\tadult\t2\t60.00 EUR\t120.00 EUR")
	rig.Contains(t, browser.Text("main"), "<b>name</b>\t=1+1\tx\n<img src=x>", "2 × adult, 1 × child")
	rig.Equal(t, "injected elements", browser.Eval(`document.querySelectorAll("td b, main img").length`), "0")
	browser.Screenshot("basket")
}
