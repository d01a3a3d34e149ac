// Package raffle goes through a whole raffle in the shop, with a browser and real processes.
package raffle_test

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json"

	"doorbuster/internal/wire"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
	"doorbuster/test/visitor"
)

// mailpit reads the mails that a real Mailpit has received.
type mailpit struct{ rig.Caller }

// await waits for a mail to an address with the given words in its subject, and returns the mail's text.
func (m mailpit) await(address, subject string) string {
	m.T.Helper()
	var found struct {
		Messages []struct{ ID string } `json:"messages"`
	}
	rig.Eventually(m.T, address+" has the mail "+subject, func() bool {
		query := url.QueryEscape(fmt.Sprintf("to:%s subject:%q", address, subject))
		rig.Check(m.T, json.Unmarshal([]byte(m.Get("/api/v1/search?query="+query).Body), &found))
		return len(found.Messages) > 0
	})
	var mail struct{ Text, HTML string }
	rig.Check(m.T, json.Unmarshal([]byte(m.Get("/api/v1/message/"+found.Messages[0].ID).Body), &mail))
	rig.Contains(m.T, mail.HTML, "</html>")
	return mail.Text
}

// A shopper is one person's browser.
type shopper struct {
	rig.Browser
	t       *testing.T
	address string
}

func (s shopper) enter(field, text string) {
	s.t.Helper()
	s.Eval(`document.querySelector("[name=` + field + `]").value = ` + rig.JSON(text))
}

const kitRoot = `document.querySelector("doorbuster-sale")?.shadowRoot`

// pressInKit waits until the kit shows a button or a link with the given text, and presses it.
func (s shopper) pressInKit(text string) {
	s.t.Helper()
	find := `[...` + kitRoot + `?.querySelectorAll("button, a") ?? []].find((b) => b.checkVisibility() &&
		b.ariaDisabled !== "true" && !b.disabled && b.textContent === ` + rig.JSON(text) + `)`
	rig.Eventually(s.t, "the kit offers "+text, func() bool { return s.Eval(`Boolean(`+find+`)`) == "true" })
	s.Eval(find + `.click()`)
}

// await waits for a text on the page, even while the browser is still going to that page.
func (s shopper) await(text string) {
	s.t.Helper()
	rig.Eventually(s.t, s.address+" sees "+text, func() bool {
		shown, _ := chromedp.Run(s.Tab, chromedp.Evaluate[string](
			`document.readyState !== "complete" ? "" : document.body.innerText + (`+kitRoot+`?.textContent ?? "")`))
		return strings.Contains(shown, text)
	})
}

func (s shopper) pay(card string) {
	s.t.Helper()
	s.await("Continue to payment")
	s.Click("#pay button")
	s.await("Pretend to pay 104.95 EUR")
	s.enter("card", card)
	s.enter("name", "Payer for "+s.address)
	s.Click("button")
}

func TestAWholeRaffleInABrowser(t *testing.T) {
	t.Parallel()
	rig.NeedServers(t)
	providers, stores := rig.NewProviders(t, nil), rig.NewStores(t)
	mailServer, smtpAddress, apiURL, err := servers.StartMailpit(t.Context(), t.TempDir(),
		"--smtp-auth-accept-any", "--smtp-auth-allow-insecure")
	rig.Check(t, err)
	t.Cleanup(mailServer.Kill)
	mails := mailpit{rig.Caller{T: t, URL: apiURL}}
	listen := servers.FreeAddress()
	door := stores.Run("api", "DOORBUSTER_SHOP_URL=http://"+listen)
	stores.Run("worker")
	stores.Run(
		"shop",
		append(providers.Env(listen, door.DoorURL), "DOORBUSTER_SMTP_URL=smtp://shop:p%2Fw@"+smtpAddress)...)
	door.Open(2, rig.DrawIn(30*time.Minute), rig.InShop, func(s *wire.NewSale) {
		s.ImageURL, s.Description = "http://"+listen+"/theme/logo.svg", "Two pairs, for three people."
	})
	link := regexp.MustCompile(`http://\S+`)

	shoppers := map[string]shopper{}
	for i, address := range []string{"ann@example.com", "bob@example.com", "cat@example.com"} {
		s := shopper{rig.NewBrowser(t), t, address}
		shoppers[address] = s
		look := func(page, text string) {
			s.await(text)
			if i == 0 {
				s.CheckLayouts("shop-" + page)
			}
		}
		s.Navigate("http://" + listen)
		look("home", "Raffle")
		s.Click(".sales a")
		s.pressInKit("Sign in")
		look("sign-in", "Send me a code")
		s.enter("address", address)
		s.Click("main button")
		look("code", "We have sent a code")
		mail := mails.await(address, "is your code")
		if i == 0 {
			s.enter("code", regexp.MustCompile(`\d{6}`).FindString(mail))
		} else {
			s.Navigate(link.FindString(mail))
		}
		s.Click("main button")
		look("sale", "Your orders")
		s.pressInKit("Enter the draw")
		s.await("We will send you a mail after the draw")
		mails.await(address, "You have entered")
	}

	// The winners get a short time to pay. No order expires yet, because the grace period is long.
	const draw = `{"draw_at": %q, "payment_window_seconds": 15, "payment_grace_seconds": 600}`
	door.Change(fmt.Sprintf(draw, wire.Time(time.Now()))).Is("200")
	door.AwaitDraw()
	orders := rig.Decode[wire.Orders](door.Admin.Get("/v1/sales/kicks/orders")).Orders
	slices.SortFunc(orders, func(a, b wire.Order) int { return cmp.Compare(a.Place, b.Place) })
	payer, sleeper, next := shoppers[orders[0].Buyer], shoppers[orders[1].Buyer], shoppers[orders[2].Buyer]
	payer.Navigate(link.FindString(mails.await(payer.address, "You won")))
	payer.CheckLayouts("shop-order")
	payer.pay("shared card")
	payer.await("Thank you for your order")
	mails.await(payer.address, "is confirmed")
	mails.await(next.address, "You were not drawn")

	mails.await(sleeper.address, "You won")
	door.Change(`{"payment_window_seconds": 600, "payment_grace_seconds": 0}`).Is("200")
	mails.await(sleeper.address, "ran out")
	sleeper.await("Your time to pay ran out")

	mails.await(next.address, "You won")
	next.pressInKit("Pay now")
	next.pay("shared card")
	next.await("has already reached the sale's limit")
	rig.Contains(t, mails.await(next.address, "was refunded"), "€104.95")
	rig.Equal(t, "the refund at Stripe", providers.Stripe.Sessions()[1].Refunded(), 10495)

	file := strings.Split(strings.TrimSpace(door.Admin.Get("/v1/sales/kicks/shipments.csv").Body), "\n")
	rig.Equal(t, "the lines of the warehouse's file", len(file), 2)
	rig.Contains(
		t,
		file[1],
		payer.address+",shoe,Size 42,1,Payer for "+payer.address+",Example Street 1,,10115,Berlin,,DE",
	)
	payer.Navigate("http://" + listen + "/orders")
	payer.CheckLayouts("shop-orders")
	rig.Equal(t, "the audit", door.Audit(), "")
}

func TestTheShippedCaddyfileServesTheShopAndTheDoorButNotTheAdminListener(t *testing.T) {
	t.Parallel()
	rig.NeedServers(t)
	providers, listen, public := rig.NewProviders(t, nil), servers.FreeAddress(), servers.FreeAddress()
	env := append(providers.Env(listen, "https://"+public), "DOORBUSTER_SHOP_URL=https://"+public)
	serve := rig.NewStores(t).Run("serve", env...)
	serve.Open(1, rig.InShop)
	caddy, authority, err := servers.StartCaddy(t.Context(), t.TempDir(), "../../deploy/caddy/Caddyfile", public,
		"DOOR_ADDRESS="+strings.TrimPrefix(serve.DoorURL, "http://"), "SHOP_ADDRESS="+listen)
	rig.Check(t, err)
	t.Cleanup(caddy.Kill)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(rig.Must(os.ReadFile(authority))(t))
	ann := visitor.New("https://"+public, "ann@example.com")
	ann.Client.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}
	rig.Eventually(
		t,
		"Caddy has its certificate",
		func() bool { return ann.Get(t.Context(), "/").Status == http.StatusOK },
	)

	rig.Check(t, ann.SignIn(t.Context(), providers))
	rig.Contains(t, ann.Get(t.Context(), "/s/kicks").Header.Get("Strict-Transport-Security"), "max-age")
	ann.Header.Set("Authorization", "Bearer "+ann.Get(t.Context(), "/token").Body)
	for _, path := range []string{"/v1/sales/kicks/orders", "/kit/doorbuster.js", "/v1/time", "/orders"} {
		rig.Equal(t, "the status of "+path, ann.Get(t.Context(), path).Status, http.StatusOK)
	}
	ann.Header.Set("Authorization", "Bearer "+servers.AdminKey)
	private := []string{"/metrics", "/queues/", "/v1/doctor", "/v1/sales/kicks/shipments.csv", "/debug/pprof/"}
	for _, path := range private {
		rig.Equal(t, "the status of "+path, ann.Get(t.Context(), path).Status, http.StatusNotFound)
	}
	rig.Contains(t, ann.Post(t.Context(), "/sign-out").Header.Get("Set-Cookie"), "__Host-", "Secure")
	rig.Check(t, serve.Doorbuster.Stop())
}
