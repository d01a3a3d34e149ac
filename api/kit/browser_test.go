package kit_test

import (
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
	address string

	mu        sync.Mutex
	requests  []string // the requests that the browser has sent to the door, as "METHOD /path"
	intercept func(*http.Response)
}

func newBrowserShop(t *testing.T) *browserShop {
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
		s.requests = append(s.requests, r.Method+" "+r.URL.Path)
		s.mu.Unlock()
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(door.Close)

	mux := http.NewServeMux()
	pages := &storefront.Storefront{DoorURL: door.URL, JWTSecret: servers.JWTSecret, Sales: []string{rig.Slug}}
	pages.Route(mux)
	pages.RoutePretendCheckout(mux, servers.APIKey)
	shop.Config.Handler = mux
	shop.Start()
	t.Cleanup(shop.Close)
	s.tab = tab{Browser: rig.NewBrowser(t), t: t}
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

// The tab type represents a browser tab. Its page contains the custom element <doorbuster-sale>.
type tab struct {
	rig.Browser
	t *testing.T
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

func (b tab) shown() string { return b.Eval(shadowRoot + `?.firstChild.innerText ?? ""`) }

// The method "shows" waits until all of the texts appear in the <doorbuster-sale> element.
func (b tab) shows(texts ...string) {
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

// checkState waits until the texts appear in the <doorbuster-sale> element. It then checks that the page fits the
// screen's width, and takes a screenshot.
func (b tab) checkState(screenshot string, texts ...string) {
	b.t.Helper()
	b.shows(texts...)
	b.FitsItsWidth()
	b.Screenshot("kit-" + screenshot)
}

func (b tab) part(selector string) string {
	return shadowRoot + `?.querySelector(` + rig.JSON(selector) + `)`
}

// The method `press` clicks the button, link or label that has the given text. It first waits until that element is
// visible and enabled.
func (b tab) press(text string) {
	b.t.Helper()
	click := `(() => {
		const all = [...` + shadowRoot + `?.querySelectorAll("button, a, label") ?? []];
		const usable = (e) => e.checkVisibility() && e.ariaDisabled !== "true";
		const found = all.find((e) => usable(e) && e.innerText.includes(` + rig.JSON(text) + `));
		found?.click();
		return Boolean(found);
	})()`
	rig.Within(b.t, 45*time.Second, text+" can be pressed", func() bool { return b.Eval(click) == "true" })
}
