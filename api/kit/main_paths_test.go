package kit_test

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"doorbuster/sale"
	"doorbuster/test/rig"
)

// inEachBrowser runs a test in Chromium. If DOORBUSTER_TEST_BROWSERS is set, the test runs in those browsers instead.
func inEachBrowser(t *testing.T, test func(*testing.T, *browserShop, kitPage)) {
	t.Parallel()
	for name := range strings.FieldsSeq(cmp.Or(os.Getenv("DOORBUSTER_TEST_BROWSERS"), "chromium")) {
		t.Run(name, func(t *testing.T) {
			s := newShopWithoutBrowser(t)
			if name == "chromium" {
				test(t, s, kitPage{driver: rig.NewBrowser(t), t: t})
			} else {
				test(t, s, kitPage{driver: rig.NewWebDriver(t, name), t: t})
			}
		})
	}
}

func (b kitPage) pageShows(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		rig.Within(b.t, 45*time.Second, "the page shows "+text, func() bool {
			return strings.Contains(b.Eval(`document.body?.innerText`), text)
		})
	}
}

func TestMainPathAnImpatientBuyerOrdersOnceAndPays(t *testing.T) {
	inEachBrowser(t, func(t *testing.T, s *browserShop, b kitPage) {
		s.Open(9, rig.Window(600))
		b.Navigate(s.address)
		x, y := b.locate("Buy", 0.25)
		for range 5 {
			b.Tap(x, y)
			time.Sleep(600 * time.Millisecond) // the rhythm of the taps is part of the test
		}
		b.shows("Your order is reserved", "Cancel my order")
		rig.Equal(t, "the state", b.Eval(element+`.dataset.state`), "unpaid")
		rig.Equal(t, "status", s.onlyOrder().Status, sale.Unpaid)

		b.press("Pay now")
		b.pageShows("Pretend checkout")
		b.Eval(`document.querySelector("form button").click()`)
		b.pageShows("Example shop")
		b.shows("Confirmed", "Order number: "+string(s.onlyOrder().ID))
	})
}

func TestMainPathTappingOneSpotNeverCancels(t *testing.T) {
	inEachBrowser(t, func(t *testing.T, s *browserShop, b kitPage) {
		s.Open(0, rig.WaitingList, rig.Window(600))
		b.Navigate(s.address)
		b.press("Join")
		x, y := b.locate("Leave the waiting list", 0.9)
		for _, text := range []string{"Yes, cancel", "Leave the", "Yes, cancel"} {
			b.Tap(x, y)
			b.shows(text)
		}
		// The order gets its unit while the buyer is asked to confirm. The question is no longer the right one.
		s.Restock(1).Is("200")
		b.shows("Your order is reserved")
		rig.Equal(t, "the question is shown", strings.Contains(b.shown(), "Yes, cancel"), false)
		b.press("Cancel my order")
		b.Tap(b.locate("Yes, cancel", 0.5))
		b.shows("Cancelled")
		rig.Equal(t, "status", s.onlyOrder().Status, sale.Cancelled)
	})
}

func TestMainPathABasketIsOrderedExactlyAsShown(t *testing.T) {
	inEachBrowser(t, func(t *testing.T, s *browserShop, b kitPage) {
		s.Open(2, rig.Hall(9))
		b.Navigate(s.address)
		b.enterQuantity("adult", 2)
		b.enterQuantity("child", 2)
		s.BuyBasket("rival", "2 child")
		b.shows("child: Sorry, this item is sold out.", "€160.00")
		b.press("Buy")
		rig.Eventually(t, "the order is sent", func() bool { return s.sent("POST") == 1 })
		b.control("Buy", "true")
		b.shows("child: Sorry, this item is sold out.")
		rig.Equal(t, "orders", s.AwaitEmptyBacklog().Totals.Orders(), 1)

		b.enterQuantity("child", 0)
		b.hides("Sorry")
		b.press("Buy")
		b.shows("Confirmed", "2 × adult", "€120.00")
	})
}

func TestMainPathAWinComesBeforeAnotherEntryAndTheDrawIsChecked(t *testing.T) {
	inEachBrowser(t, func(t *testing.T, s *browserShop, b kitPage) {
		created := s.Open(1, sizes, rig.DrawIn(30*time.Minute), rig.Window(600), rig.Limit(2))
		b.Navigate(s.address)
		b.shows(created.Draw.Commitment)
		b.press("Size 42")
		b.press("Enter the draw")
		b.press("Enter for another item")
		b.shows("You can order 1 more.", "1 × Size 42")
		b.press("Size 41")
		b.press("Enter the draw")
		b.shows("1 × Size 41")
		for i := range 20 {
			s.Join(fmt.Sprint("rival-", i), "1 43")
		}

		s.Change(rig.DrawNow).Is("200")
		b.shows("You won the draw!", "You were not drawn.")
		text := b.shown()
		rig.Equal(t, "the win comes first", strings.Index(text, "Pay now") < strings.Index(text, "not drawn"), true)
		rig.Equal(t, "the state", b.Eval(element+`.dataset.state`), "unpaid")
		place := regexp.MustCompile(`Your place in the draw: (\d+)`).FindStringSubmatch(text)[1]

		b.Navigate(s.address) // the browser must still know the commitment after a reload
		b.shows("You won the draw!")
		b.Navigate(b.control("Verify the draw", "e.href"))
		b.pageShows("The draw is sound", "Your lot has place "+place+" of 21.", "matches the one that you saved")
	})
}
