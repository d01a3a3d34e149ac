package kit_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

func sizes(s *wire.NewSale) {
	s.Title = "Midnight runner"
	s.ShowStock = true
	s.Items = []wire.NewItem{
		{SKU: "41", Name: "Size 41", Price: 12900, Stock: 0},
		{SKU: "shoe", Name: "Size 42", Price: 12900, Stock: s.Items[0].Stock},
		{SKU: "43", Name: "Size 43", Price: 13900, Stock: 12},
	}
}

func (s *browserShop) onlyOrder() wire.Order {
	s.t.Helper()
	rig.Equal(s.t, "orders", s.AwaitEmptyBacklog().Totals.Orders(), 1)
	events := s.Events()
	return events[len(events)-1].Order
}

func TestTheKitIsSmallAndAnyPageMayLoadIt(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, rig.NoWorker)
	compressed := shop.Anyone.Get("/kit/doorbuster.js", "Accept-Encoding: gzip").Is("200")
	rig.Equal(t, "Content-Encoding", compressed.Header.Get("Content-Encoding"), "gzip")
	rig.Equal(t, "it is under 20 KB", len(compressed.Body) < 20_000, true)
	rig.Equal(t, "origins", compressed.Header.Get("Access-Control-Allow-Origin"), "*")
	shop.Anyone.Get("/kit/doorbuster.js", "If-None-Match: "+compressed.Header.Get("ETag")).Is("304")
	module := shop.Anyone.Get("/kit/doorbuster.js").Body
	rig.Equal(t, "the bundle contains an import", strings.Contains(module, "\nimport "), false)
	rig.Contains(t, shop.Anyone.Get("/kit/doorbuster.d.ts").Is("200").Body, "export class Client")
}

func TestABuyerGoesFromTheCountdownToConfirmedByKeyboard(t *testing.T) {
	s := newBrowserShop(t)
	s.Open(3, sizes, rig.Window(600), rig.Limit(2), func(n *wire.NewSale) {
		n.StartsAt = wire.Time(time.Now().Add(10 * time.Minute))
	})
	const wrongClock = `{ const now = Date.now; Date.now = () => now() + 3600000; }`
	s.RunBeforeEachPage(wrongClock)
	s.visit(s.address)
	s.checkState("countdown", "Starts in 9:", "€129.00", "Sold out", "3 left")
	// Press Tab twice to skip the shop's menu. Then press Space to select the first size that is in stock.
	s.tab.Run(chromedp.KeyEvent("\t\t "))
	s.shows("Total")
	s.tab.Run(chromedp.KeyEvent("\r"))
	rig.Eventually(t, "the preflight is made", func() bool { return s.sent("GET /v1/sales/kicks/orders") > 0 })
	rig.Equal(t, "orders before the start", s.sent("POST"), 0)

	s.Change(`{"starts_at": "` + wire.Time(time.Now().Add(2*time.Second)) + `"}`).Is("200")
	s.checkState("open", "Ends in")
	s.tab.Run(chromedp.KeyEvent("\r"))
	s.checkState("unpaid", "Your order is reserved", "1 × Size 42", "Time left to pay: 9:")
	rig.Equal(t, "preflights for ordering", s.sent("OPTIONS /v1/sales/kicks/orders"), 1)
	rig.Equal(t, "the focus", s.Eval(shadowRoot+`.activeElement?.localName`), "h3")

	s.tab.Run(chromedp.KeyEvent("\t\r"))
	s.tab.Await("body", "Pretend checkout")
	s.Screenshot("kit-checkout")
	s.Click("form button")
	s.checkState("confirmed", "Confirmed", "Buy more")
	rig.Equal(t, "status", s.onlyOrder().Status, sale.Confirmed)
}

func TestOnePurchaseIsOneOrder(t *testing.T) {
	s := newBrowserShop(t)
	s.Open(9, sizes, rig.Window(600))
	s.visit(s.address)
	s.press("Size 42")
	other := newTab(t, s.NewTab())
	other.visit(s.address)
	other.press("Size 43")
	// Mark the second tab as hidden, so that it does not automatically discover the order that the first tab places.
	other.Eval(`Object.defineProperty(document, "hidden", {value: true})`)

	lost := 0
	s.interceptResponses(func(r *http.Response) {
		if r.Request.Method == http.MethodPost && lost < 2 {
			r.StatusCode = http.StatusBadGateway
			lost++
		}
	})
	s.press("Buy")
	for _, pause := range []time.Duration{120, 280} {
		time.Sleep(pause * time.Millisecond)
		s.Eval(s.part(button) + `.click()`)
	}
	s.checkState("reconnecting", "keep trying")
	s.shows("Your order is reserved")
	other.Eval(other.part(button) + `.click()`)
	other.shows("Your order is reserved", "1 × Size 42")
	s.tab.Run(chromedp.Reload())
	s.shows("Your order is reserved")
	rig.Equal(t, "the item", s.onlyOrder().SKU, "shoe")
}

func TestTheKitRecoversFromFailedLoadsAndRenewsItsToken(t *testing.T) {
	s := newBrowserShop(t)
	s.interceptResponses(func(r *http.Response) {
		if strings.HasPrefix(r.Request.URL.Path, "/v1/") {
			r.StatusCode = http.StatusServiceUnavailable
		}
	})
	s.visit(s.address)
	s.checkState("loading", "Loading", "keep trying")
	s.interceptResponses(func(*http.Response) {})
	s.checkState("missing", "not open yet")
	s.Open(1, rig.Window(600))
	s.shows("€100.00")

	// The door refuses the first token. After that, getToken returns no token until the buyer signs in.
	s.Eval(`(() => {
		const tokens = [` + rig.JSON(rig.Token("ann")+"x") + `];
		const fresh = ` + element + `.cloneNode();
		fresh.getToken = () => tokens.shift() ?? window.token;
		` + element + `.replaceWith(fresh);
	})()`)
	s.checkState("signed-out", "Please sign in")
	s.Eval(`window.token = ` + rig.JSON(rig.Token("ann")))
	s.hides("sign in")
	refused := false
	s.interceptResponses(func(r *http.Response) {
		if r.Request.Method == http.MethodPost && !refused { // simulate a token that has just expired
			r.StatusCode = http.StatusUnauthorized
			refused = true
		}
	})
	s.press("Buy")
	s.shows("Your order is reserved")
	rig.Equal(t, "buyer", s.onlyOrder().Buyer, "ann")
}

func TestAnOrderExpiresAndTheBuyerTriesAgain(t *testing.T) {
	s := newBrowserShop(t)
	s.Open(1, rig.Window(2), func(n *wire.NewSale) { n.Items[0].Name = "<b>Shoe</b>" })
	s.visit(s.address)
	s.press("Buy")
	s.checkState("expired", "Your time to pay ran out", "1 × <b>Shoe</b>")
	s.Change(`{"payment_window_seconds": 600}`).Is("200")
	held := s.Buy("rival")
	s.press("Order again")
	s.press("Buy")
	s.checkState("held", "Other buyers have reserved this item", "may be available again")

	s.Act(held.ID, "cancel", "").Is("200")
	s.shows("In stock")
	s.press("Buy")
	s.press("Cancel my order")
	s.press("Yes, cancel")
	s.checkState("cancelled", "Cancelled")
	s.Change(`{"paused": true}`).Is("200")
	s.press("Order again")
	s.checkState("paused", "The sale is paused")
	s.Change(`{"paused": false}`).Is("200")
	s.Exec(`CREATE TRIGGER refuse BEFORE INSERT ON orders FOR EACH ROW SIGNAL ` + rig.Refusal)
	s.press("Buy")
	s.checkState("failed", "We could not complete your order")
	rig.Equal(t, "HTML elements created from the item's name", s.Eval(s.part("b")), "null")
}

func TestABuyerEntersADrawWaitsAndIsServed(t *testing.T) {
	s := newBrowserShop(t)
	s.Open(0, sizes, rig.DrawIn(30*time.Minute), rig.Window(600))
	s.visit(s.address)
	s.press("Size 42")
	s.checkState("enter", "The draw is in 29:", "does not improve your chance")
	s.press("Enter the draw")
	s.checkState("entered", "You are in the draw", "Your lot number: ")

	polls := func() int { return s.sent("GET /v1/orders/") + s.sent("GET /v1/sales/kicks/") + s.sent("OPTIONS") }
	time.Sleep(time.Second)
	before := polls()
	time.Sleep(10 * time.Second)
	if n := polls() - before; n > 2 {
		t.Errorf("the kit sent %d requests in 10 s", n)
	}

	s.Change(rig.DrawNow).Is("200")
	s.checkState("waiting", "Ends in", "You are on the waiting list", "Your place in the draw: 1", "You are next")
	s.Restock(1).Is("200")
	s.shows("Your order is reserved", "Pay now")
}

func TestAWaitingBasketFailsAtTheEndAndCustomWordsAndColoursApply(t *testing.T) {
	s := newBrowserShop(t)
	s.Open(9, rig.Hall(4), rig.WaitingList, rig.Window(600))
	s.BuyBasket("first", "4 adult")
	s.Join("second", "1 child")
	s.visit(s.address)
	s.shows("1 waiting")
	s.Eval(element + `.words = {join: "Anstellen"}`)
	s.Eval(element + `.style.setProperty("--doorbuster-accent", "#a01060")`)
	for _, i := range []int{0, 1} {
		s.Eval(fmt.Sprintf(`%s.querySelectorAll("[part=item] input")[%d].focus()`, shadowRoot, i))
		s.tab.Run(chromedp.KeyEvent("2"))
	}
	s.checkState("basket", "€160.00", "Anstellen")
	rig.Equal(t, "colour", s.Eval(`getComputedStyle(`+s.part(button)+`).backgroundColor`), "rgb(160, 16, 96)")
	s.press("Anstellen")
	s.checkState("line", "You are on the waiting list", "About 1 ahead of you", "2 × child")
	s.End()
	s.checkState("not-served", "Not this time", "The sale has ended")
}

func TestTheKitShowsALatePaymentAndEarlierOrders(t *testing.T) {
	s := newBrowserShop(t)
	s.Open(9, rig.Window(2))
	s.visit(s.address)
	s.press("Buy")
	s.press("Order again")
	s.Pay(s.onlyOrder().ID, "late").Is("200")
	s.shows("Confirmed")

	s.Change(`{"payment_window_seconds": 0}`).Is("200")
	s.press("Buy more")
	s.press("Buy")
	s.shows("You also ordered: 1 × ", "Pay now")
	s.press("Buy more")
	s.press("Buy")
	rig.Eventually(t, "the second order can still be paid", func() bool {
		return s.Eval(s.part("[part=others] a")+`?.textContent`) == "Pay now"
	})
	s.checkState("several", "Confirmed")
}

func TestTheKitReactsToANewTokenAndADeletedSale(t *testing.T) {
	s := newBrowserShop(t)
	s.Open(9, rig.Window(600))
	s.Open(9, rig.Named("brief"))
	s.visit(s.address)
	set := func(name, value string) { s.Eval(fmt.Sprintf(`%s.setAttribute(%q, %q)`, element, name, value)) }
	set("token-url", s.address+"//") // the shop responds to this URL with a redirect
	s.shows("Please sign in")

	for _, buyer := range []string{"änne", "bob"} {
		s.signInAs(rig.Token(buyer))
		s.press("Buy")
		s.shows("Your order is reserved")
	}
	rig.Equal(t, "buyers", s.Count(`SELECT COUNT(DISTINCT buyer) FROM orders`), 2)

	set("sale", "brief")
	s.shows("In stock")
	s.Admin.Do("DELETE /v1/sales/brief", "").Is("204")
	s.shows("does not exist")
}
