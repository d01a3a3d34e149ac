package kit_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"doorbuster/internal/client"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
	"doorbuster/test/servers"

	"github.com/chromedp/chromedp"
)

// The tests in this file check that the element says what is true now, whatever has happened elsewhere.

func TestAPressInAStaleTabSaysWhatHappenedAndTheNextPressWorks(t *testing.T) {
	s := newBrowserShop(t)
	s.Open(9, rig.Window(600))
	s.visit(s.address)
	s.signInAs(rig.Token("ann"))
	s.control("Buy", "true")
	// Another tab orders with the same key, cancels, and does both again.
	const body = `{"lines": [{"sku": "shoe", "quantity": 1, "expected_price_minor": 10000}]}`
	after := "none"
	for range 2 {
		o := s.Recorded(s.Buyer("ann").Order(rig.Slug, "kit-after-"+after, body))
		s.Act(o.ID, "cancel", "").Is("200")
		after = string(o.ID)
	}
	s.press("Buy")
	s.checkState("other-tab", "in another tab", "nothing new was ordered", "Cancelled")
	s.press("Buy")
	s.shows("Your order is reserved")
	s.hides("in another tab")
	rig.Equal(t, "orders", s.AwaitEmptyBacklog().Totals.Orders(), 3)
}

func TestTwoTabsPollOneOrderAtDifferentURLs(t *testing.T) {
	s := newBrowserShop(t)
	s.Open(0, rig.WaitingList, rig.Window(600))
	s.visit(s.address)
	s.press("Join")
	s.shows("You are next")
	other := newTab(t, s.NewTab())
	other.visit(s.address)
	poll := "GET /v1/orders/" + string(s.onlyOrder().ID) + "?after=2"
	rig.Eventually(t, "both long polls reach the door", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		isOther := func(request string) bool { return !strings.HasPrefix(request, poll) }
		return len(slices.Compact(slices.DeleteFunc(slices.Clone(s.requests), isOther))) >= 2
	})
	s.Restock(1).Is("200")
	other.shows("Your order is reserved")
	s.shows("Your order is reserved")
}

func TestABuyerWaitsForOneSizeAndBuysAnother(t *testing.T) {
	s := newBrowserShop(t)
	s.Open(3, sizes, rig.WaitingList, rig.Window(600), rig.Limit(2))
	s.visit(s.address)
	s.Eval(`addEventListener("doorbuster-order", ({detail}) => (window.seen ??= []).push(detail.status))`)
	s.press("Size 41")
	s.press("Join")
	s.shows("You are next")
	s.press("Buy more")
	s.checkState("buy-more", "You can order 1 more.", "You are on the waiting list")
	s.press("Size 42")
	s.press("Buy")
	s.checkState("two-orders", "Your order is reserved", "You are on the waiting list")
	s.hides("Buy more")
	rig.Contains(t, s.Eval(`seen`), "waiting", "unpaid")
}

func TestARefusalIsInViewAndGoesWhenItIsNoLongerTrue(t *testing.T) {
	s := newBrowserShop(t)
	s.Open(1, rig.Window(600), func(n *wire.NewSale) {
		for size := range 9 {
			name := fmt.Sprint("Midnight runner, limited edition in ocean blue and sand, extra wide, size ", 38+size)
			n.Items = append(n.Items, wire.NewItem{SKU: fmt.Sprint(size), Name: name, Price: 129900, Stock: 1})
		}
	})
	s.visit(s.address)
	s.checkState("long-names", "size 46")
	const rowsFit = `.querySelectorAll("[part=item]")].every((row) => row.scrollHeight <= row.clientHeight)`
	rig.Equal(t, "no row overflows", s.Eval(`[...`+shadowRoot+rowsFit), "true")
	s.press("shoe")
	held := s.Buy("rival")
	s.press("Buy")
	s.shows("shoe: Other buyers have reserved this item")
	const inView = `.getBoundingClientRect()).top >= 0 && box.bottom <= innerHeight`
	rig.Equal(t, "the refusal is in view", s.Eval(`(box = `+s.part("form [part=alert]")+inView), "true")
	s.Act(held.ID, "cancel", "").Is("200")
	s.hides("Other buyers")

	later := wire.Time(time.Now().Add(10 * time.Minute))
	for refusal, change := range map[string][2]string{
		"paused":      {`{"paused": true}`, `{"paused": false}`},
		"not started": {`{"starts_at": "` + later + `"}`, `{"starts_at": "2020-01-01T00:00:00Z"}`},
	} {
		// The proxy delays the responses, so the buyer presses before the page shows the change.
		s.control("Buy", "true")
		s.mu.Lock()
		s.Change(change[0]).Is("200")
		s.Eval(s.part(button) + `.click()`)
		s.mu.Unlock()
		s.shows(refusal)
		s.Change(change[1]).Is("200")
		s.hides(refusal)
	}
}

func TestThePageFollowsPaymentsACancellationAndARefund(t *testing.T) {
	s := newBrowserShop(t)
	s.Open(9, rig.Window(600))
	s.visit(s.address)
	s.press("Buy")
	s.shows("Your order is reserved")
	id := s.onlyOrder().ID
	s.Act(id, "payments", `{"reference": "a", "amount_minor": 3000}`).Is("200")
	s.checkState("part-paid", "You have paid €30.00. You still need to pay €70.00.")
	s.Act(id, "payments", `{"reference": "b", "amount_minor": 7000}`).Is("200")
	s.shows("Confirmed")
	s.Act(id, "cancel", `{"even_if_confirmed": true}`).Is("200")
	s.checkState("refund", "Cancelled", "€100.00 will be refunded.")
	s.press("Order again")
	s.press("Buy")
	s.shows("Your order is reserved")
	s.Act(id, "refunds", `{"reference": "a"}`).Is("200")
	s.visit(s.address)
	s.shows("Your order is reserved", "Cancelled", "€30.00 has been refunded. €70.00 will be refunded.")
}

func TestAFreeOrderAsksForNoMoneyAndCarriesTheShopsFields(t *testing.T) {
	s := newBrowserShop(t)
	s.Open(9, rig.Window(600), func(n *wire.NewSale) { n.Items[0].Price, n.BuyerMetadata = 0, true })
	s.visit(s.address)
	s.Eval(element + `.metadata = {source: "mail"}, document.querySelector("[name=name]").required = true`)
	s.press("Buy")
	rig.Equal(t, "the focus is on the empty field", s.Eval(`document.activeElement.name`), "name")
	s.tab.Run(chromedp.KeyEvent("Ann"))
	s.checkState("fields", "Buy")
	s.press("Buy")
	s.checkState("free", "Your order is free", "Complete my order")
	rig.Equal(t, "the page mentions paying", strings.Contains(strings.ToLower(s.shown()), "pay"), false)
	rig.Equal(t, "metadata", s.onlyOrder().Metadata, `{"name":"Ann","source":"mail"}`)
}

func TestEachVisitorSeesTheirOwnStart(t *testing.T) {
	s := newBrowserShop(t)
	s.Open(9, func(n *wire.NewSale) {
		n.StartsAt = wire.Time(time.Now().Add(20 * time.Minute))
		n.EarlyStartsAt = wire.Time(time.Now().Add(10 * time.Minute))
		n.EarlyScope = "vip"
	})
	member := client.Signer{Secret: servers.JWTSecret, Lifetime: time.Hour, Scope: "buy vip"}.Token("member")
	s.visit(s.address)
	s.shows("Starts in 19:")
	s.signInAs(member)
	s.shows("Starts for members in 9:")
	s.Change(`{"early_starts_at": "2020-01-01T00:00:00Z"}`).Is("200")
	s.press("Buy")
	s.shows("You have early access", "Confirmed")

	s.signInAs(rig.Token("ann"))
	s.checkState("members-only", "Starts for everyone in 19:", "Choose an item")
	rig.Eventually(t, "the orders are loaded", func() bool { return s.sent("GET /v1/sales/kicks/orders") >= 3 })
	rig.Equal(t, "Buy is disabled", s.Eval(s.part(button)+`.ariaDisabled`), "true")

	s.signInAs("")
	s.Eval(element + `.setAttribute("sign-in", "/login?next={return}")`)
	s.checkState("sign-in", "Please sign in")
	rig.Equal(t, "the link", s.control("Sign in", "e.href"), s.address+"/login?next="+url.QueryEscape(s.address+"/"))
	rig.Equal(t, "the state", s.Eval(element+`.dataset.state`), "signedOut")

	s.Change(`{"starts_at": "2020-01-02T00:00:00Z", "ends_at": "2020-01-03T00:00:00Z"}`).Is("200")
	s.shows("The sale has ended", "Sign in")
	s.hides("take part")
}

func TestTheButtonOpensByTheDoorsClockAndNotByTheDateHeader(t *testing.T) {
	s := newBrowserShop(t)
	start := time.Now().Add(10 * time.Minute)
	s.Open(9, func(n *wire.NewSale) { n.StartsAt = wire.Time(start) })
	var frozenPage []byte
	s.interceptResponses(func(r *http.Response) {
		r.Header.Set("Date", time.Now().Add(-time.Minute).UTC().Format(http.TimeFormat))
		if r.Request.URL.Path != "/v1/sales/kicks" || r.StatusCode != http.StatusOK {
			return
		}
		// The page always says "scheduled", so only the clock can open the button.
		if frozenPage == nil {
			planned := wire.Time(start)
			start = sale.Instant(time.Now().Add(4 * time.Second))
			frozenPage = []byte(strings.Replace(s.Anyone.Get("/v1/sales/kicks").Body, planned, wire.Time(start), 1))
		}
		r.Header.Del("Content-Encoding")
		r.Header.Del("Content-Length")
		r.Body = io.NopCloser(bytes.NewReader(frozenPage))
	})
	s.visit(s.address)
	s.Eval(`new MutationObserver(() => {
		if (` + s.part(button) + `.ariaDisabled === "false") window.openedAt ??= Date.now();
	}).observe(` + shadowRoot + `, {attributes: true, subtree: true})`)
	s.control("Buy", "true")
	s.interceptResponses(func(*http.Response) {})
	delay := time.UnixMilli(rig.Must(strconv.ParseInt(s.Eval(`window.openedAt ?? Date.now()`), 10, 64))(t)).Sub(start)
	t.Log("the button opened after", delay)
	rig.Equal(t, "the button opened too early", delay < -20*time.Millisecond, false)
}

func TestTheKitWorksWithoutNewerFeaturesAndDoesNotBlameTheNetworkForAScriptError(t *testing.T) {
	s := newBrowserShop(t)
	s.Open(9, rig.Window(600))
	s.RunBeforeEachPage(`delete AbortSignal.any; delete ShadowRoot.prototype.adoptedStyleSheets`) // as in Safari 16
	s.visit(s.address)
	rig.Equal(t, "colour", s.control("Buy", `getComputedStyle(e).backgroundColor`), "rgb(29, 85, 211)")
	s.press("Buy")
	s.shows("Your order is reserved")

	s.RunBeforeEachPage(`delete window.Request`)
	s.visit(s.address)
	s.shows("does not work in your browser")
	rig.Equal(t, "the page blames the network", strings.Contains(s.shown(), "cannot reach"), false)
}

func TestTheDocsListEveryWordAndPart(t *testing.T) {
	t.Parallel()
	docs := string(rig.Must(os.ReadFile("../../docs/kit.md"))(t))
	module := rig.NewShop(t, rig.NoWorker).Anyone.Get("/kit/doorbuster.js").Body
	_, words, _ := strings.Cut(module, "const WORDS")
	words, _, _ = strings.Cut(words, "});")
	names := slices.Concat(
		regexp.MustCompile(`(?m)^  (\w+):`).FindAllStringSubmatch(words, -1),
		regexp.MustCompile(`part: "(?:[\w-]+ )*([\w-]+)"`).FindAllStringSubmatch(module, -1),
	)
	rig.Equal(t, "enough names were found", len(names) > 100, true)
	for _, name := range names {
		if !strings.Contains(docs, "`"+name[1]+"`") {
			t.Errorf("docs/kit.md does not list %s", name[1])
		}
	}
}
