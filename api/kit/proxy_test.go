package kit_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"doorbuster/test/rig"
)

func TestTheKitSeesChangesEvenIfACDNTellsTheBrowserToKeepThePageForHours(t *testing.T) {
	s := newBrowserShop(t)
	s.Open(3)
	s.Change(`{"paused": true}`).Is("200")
	s.interceptResponses(func(r *http.Response) {
		if strings.HasPrefix(r.Header.Get("Cache-Control"), "public") {
			r.Header.Set("Cache-Control", "public, max-age=14400")
		}
	})
	s.visit(s.address)
	s.shows("€100.00")
	s.Admin.Do("PATCH /v1/sales/kicks/items/shoe", `{"price_minor": 9000}`).Is("200")
	s.shows("€90.00")
}

func TestTheKitIgnoresTheOrdersOfAnotherBuyer(t *testing.T) {
	s := newBrowserShop(t)
	s.Open(3, rig.Window(600))
	s.Buy("stranger")
	leaked := s.Backend.Get("/v1/sales/kicks/orders?buyer=stranger").Is("200").Body
	s.interceptResponses(func(r *http.Response) {
		if r.Request.Method == http.MethodGet && r.Request.URL.Path == "/v1/sales/kicks/orders" {
			r.Header.Del("Content-Length")
			r.Body = io.NopCloser(strings.NewReader(leaked))
		}
	})
	s.visit(s.address)
	rig.Eventually(t, "the list is read", func() bool { return s.sent("GET /v1/sales/kicks/orders") > 0 })
	s.press("Buy")
	s.shows("Your order is reserved")
	rig.Equal(t, "orders", s.AwaitEmptyBacklog().Totals.Unpaid, 2)
}

func TestALongPollThatAProxyEndsIsNotReportedAsTrouble(t *testing.T) {
	s := newBrowserShop(t)
	s.Open(0, rig.WaitingList, rig.Window(600))
	cut := make(chan struct{})
	isFirst := true
	s.interceptResponses(func(r *http.Response) {
		// The door responds to this poll only when the wait is over, because the waiting order does not change.
		if isFirst && r.Request.Method == http.MethodGet && r.Request.URL.Query().Get("after") == "2" {
			r.StatusCode = http.StatusGatewayTimeout
			isFirst = false
			close(cut)
		}
	})
	s.visit(s.address)
	s.press("Join")
	<-cut
	for polls := s.sent("GET /v1/orders/"); s.sent("GET /v1/orders/") == polls; {
		if strings.Contains(s.shown(), "cannot reach") {
			t.Fatal("the kit reports trouble")
		}
	}
	s.SetStock(1).Is("200")
	s.shows("Your order is reserved")
}

func TestABuyerWhoWaitsForMoreThanTheWholeStockIsToldSo(t *testing.T) {
	s := newBrowserShop(t)
	s.Open(1, rig.Hall(9), rig.WaitingList)
	s.BuyBasket("first", "1 adult")
	s.visit(s.address)
	s.shows("adult")
	s.Eval(shadowRoot + `.querySelector("[part=item] input").focus()`)
	s.tab.Run(chromedp.KeyEvent("3"))
	s.press("Join")
	s.shows("does not have that many")
	rig.Equal(t, "the buyer is told that they are next", strings.Contains(s.shown(), "next"), false)
}
