package kit_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/examples/shop/storefront"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// browserShop is the example storefront, open in a browser with the width of a phone. The browser reaches the door
// through a proxy, which logs the requests and can change the responses.
type browserShop struct {
	*rig.Shop
	tab
	address, door string

	mu        sync.Mutex
	requests  []string // the requests that the browser has sent to the door, as "METHOD /path"
	intercept func(*http.Response)
}

func newBrowserShop(t *testing.T) *browserShop {
	s := newShopWithoutBrowser(t)
	s.tab = newTab(t, rig.NewBrowser(t))
	return s
}

func newShopWithoutBrowser(t *testing.T) *browserShop {
	t.Parallel()
	rig.NeedServers(t)
	shop := httptest.NewUnstartedServer(nil)
	s := &browserShop{address: "http://" + shop.Listener.Addr().String(), intercept: func(*http.Response) {}}
	s.Shop = rig.NewShop(t, func(c *app.Config) { c.Door.CORSOrigins = []string{s.address} })

	proxy := httputil.NewSingleHostReverseProxy(rig.Must(url.Parse(s.Backend.URL))(t))
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy.ModifyResponse = func(r *http.Response) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.intercept(r)
		return nil
	}
	door := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r.Method+" "+r.URL.RequestURI())
		s.mu.Unlock()
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(door.Close)
	s.door = door.URL
	s.t = t

	mux := http.NewServeMux()
	pages := &storefront.Storefront{DoorURL: door.URL, JWTSecret: servers.JWTSecret, Sales: []string{rig.Slug}}
	pages.Route(mux)
	pages.RoutePretendCheckout(mux, servers.APIKey)
	shop.Config.Handler = mux
	shop.Start()
	t.Cleanup(shop.Close)
	return s
}

// interceptResponses makes the proxy call the given function for every response from the door. The function may change
// the response before the browser receives it.
func (s *browserShop) interceptResponses(intercept func(*http.Response)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = intercept
}

// The method "sent" counts the browser's requests to the door. A request is counted only if its text "METHOD /path"
// starts with the given prefix.
func (s *browserShop) sent(prefix string) (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, request := range s.requests {
		if strings.HasPrefix(request, prefix) {
			n++
		}
	}
	return n
}

// A driver controls a browser of any kind.
type driver interface {
	Navigate(address string)
	Eval(expression string) string
	Tap(x, y int)
}

// kitPage operates a page that contains the custom element <doorbuster-sale>.
type kitPage struct {
	driver
	t *testing.T
}

// The tab type represents a tab in Chromium, which the tests can control in more ways than other browsers.
type tab struct {
	rig.Browser
	kitPage
}

func newTab(t *testing.T, browser rig.Browser) tab {
	return tab{Browser: browser, kitPage: kitPage{driver: browser, t: t}}
}

const (
	element    = `document.querySelector("doorbuster-sale")`
	shadowRoot = element + `?.shadowRoot`
	button     = `form [part~=primary]`
)

func (b tab) visit(address string) {
	b.t.Helper()
	b.Run(chromedp.EmulateViewport(390, 640), chromedp.Navigate(address))
}

func (b kitPage) shown() string { return b.Eval(shadowRoot + `?.querySelector("div").innerText ?? ""`) }

// The method "shows" waits until all of the texts appear in the <doorbuster-sale> element.
func (b kitPage) shows(texts ...string) {
	b.t.Helper()
	defer func() {
		if b.t.Failed() {
			b.t.Log("the element shows:", b.shown())
		}
	}()
	for _, text := range texts {
		rig.Within(b.t, 45*time.Second, "the element shows "+text, func() bool {
			return strings.Contains(b.shown(), text)
		})
	}
}

// checkState waits until the texts appear in the <doorbuster-sale> element. It then checks that the page fits
// several screens.
func (b tab) checkState(screenshot string, texts ...string) {
	b.t.Helper()
	b.shows(texts...)
	b.CheckLayouts("kit-" + screenshot)
}

func (b kitPage) part(selector string) string {
	return shadowRoot + `?.querySelector(` + rig.JSON(selector) + `)`
}

// The method "hides" waits until the text is no longer in the element.
func (b kitPage) hides(text string) {
	b.t.Helper()
	rig.Within(b.t, 45*time.Second, text+" is gone", func() bool { return !strings.Contains(b.shown(), text) })
}

// The method "control" waits for a visible and enabled button, link or label that has the given text. It then returns
// the value of the script, in which the variable "e" is that element.
func (b kitPage) control(text, script string) (value string) {
	b.t.Helper()
	find := `((e) => e ? "=" + (` + script + `) : "")(
		[...` + shadowRoot + `?.querySelectorAll("button, a, label") ?? []]
		.find((e) => e.getClientRects().length && e.getAttribute("aria-disabled") !== "true" &&
			e.innerText.includes(` + rig.JSON(text) + `)))`
	rig.Within(b.t, 45*time.Second, text+" can be pressed", func() bool {
		value = b.Eval(find)
		return value != ""
	})
	return value[1:]
}

// The method "press" clicks a button, link or label from a script.
func (b kitPage) press(text string) {
	b.t.Helper()
	b.control(text, `e.click()`)
}

// The method "locate" returns a point on a button. With across = 0, the point is on the left edge, and with 1, it is on
// the right edge.
func (b kitPage) locate(text string, across float64) (x, y int) {
	b.t.Helper()
	const point = `(e.scrollIntoView({block: "nearest"}), e = e.getBoundingClientRect(),
		Math.round(e.x + %f * e.width) + " " + Math.round(e.y + e.height / 2))`
	rig.Must(fmt.Sscan(b.control(text, fmt.Sprintf(point, across)), &x, &y))(b.t)
	return x, y
}

// enterQuantity types a quantity for an item of a basket.
func (b kitPage) enterQuantity(item string, quantity int) {
	b.t.Helper()
	const script = `(e.control.value = %d, e.control.dispatchEvent(new Event("input", {bubbles: true})))`
	b.control(item, fmt.Sprintf(script, quantity))
}

// signInAs gives the element a token, instead of the example shop's guest token.
func (b kitPage) signInAs(token string) {
	b.t.Helper()
	b.Eval(element + `.removeAttribute("token-url"), ` + element + `.setAttribute("token", ` + rig.JSON(token) + `)`)
}
