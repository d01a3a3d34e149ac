package shop_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"doorbuster/sale"
	"doorbuster/test/rig"
	"doorbuster/test/visitor"
)

// askForCode returns the path of the page that asks for the code, the code, and the link's token.
func (b buyer) askForCode(next string) (page, code, token string) {
	b.f.t.Helper()
	address := strings.ToLower(strings.TrimSpace(b.Address))
	earlier := len(b.f.MailsTo(address, visitor.CodeSubject))
	page = b.AskForCode(b.f.t.Context(), next).Location
	rig.Eventually(
		b.f.t,
		"the code arrives",
		func() bool { return len(b.f.MailsTo(address, visitor.CodeSubject)) > earlier },
	)
	m := b.f.MailsTo(address, visitor.CodeSubject)[earlier]
	return page, m.Subject[:6], regexp.MustCompile(`token=(\w+)`).FindStringSubmatch(m.Text)[1]
}

func otherCode(code string) string { return string('0'+(code[0]-'0'+1)%10) + code[1:] }

func TestOnlyABuyersOwnFreshCodeSignsThatBuyerIn(t *testing.T) {
	f := start(t)
	ann, bob := f.visitor(" Ann@Example.com "), f.visitor("bob@example.com")
	page, code, token := ann.askForCode("/s/kicks")
	bobsPage, bobsCode, bobsToken := bob.askForCode("/")
	for _, wrong := range []string{otherCode(code), bobsCode, "", code + "0"} {
		rig.Contains(t, ann.post(page, "code", wrong).Body, "That code is not right")
	}
	rig.Equal(t, "signed in with a wrong code", ann.isSignedIn(), false)

	signedIn := ann.post(page, "code", code[:3]+" "+code[3:])
	rig.Equal(t, "the next page", signedIn.Location, "/s/kicks")
	rig.Contains(t, signedIn.Header.Get("Set-Cookie"), "HttpOnly", "SameSite=Lax")
	rig.Contains(t, ann.get("/orders").Body, "signed in as ann@example.com")

	thief := f.visitor("thief@example.com")
	f.Exec(`UPDATE shop_sign_ins SET created_ms = created_ms - 31 * 60 * 1000 WHERE secrets <> ''`)
	for _, refused := range []visitor.Page{
		thief.post(page, "code", code), thief.post("/sign-in/link", "token", token), // these were used
		thief.post(bobsPage, "code", bobsCode), thief.post("/sign-in/link", "token", bobsToken), // these have expired
		thief.post("/sign-in/link", "token", ""),
	} {
		rig.Contains(t, refused.Body, "has expired, or was already used")
	}
	rig.Equal(t, "the thief is signed in", thief.isSignedIn(), false)
	for _, secret := range []string{"ann@", "bob@", token, bobsToken} {
		rig.Equal(t, secret+" is stored", strings.Contains(f.DumpDatabase()+f.DumpRedis(), secret), false)
	}
}

func TestGuessingDisablesCodesButTheLinkWorksOnce(t *testing.T) {
	f := start(t)
	ann := f.visitor("ann@example.com")
	page, code, token := ann.askForCode("/orders")
	guesses := rig.AtOnce(20, func(int) bool {
		return strings.Contains(ann.post(page, "code", otherCode(code)).Body, "That code is not right")
	})
	rig.Equal(
		t,
		"the guesses that were checked",
		len(slices.DeleteFunc(guesses, func(checked bool) bool { return !checked })),
		5,
	)
	rig.Contains(t, ann.post(page, "code", code).Body, "use the link in the mail")

	rig.Contains(t, ann.get("/sign-in/link?token="+token).Body, "sign in as ann@example.com")
	rig.Equal(t, "opening the link signs in", ann.isSignedIn(), false)
	sessions := rig.AtOnce(8, func(int) string {
		return f.visitor("").post("/sign-in/link", "token", token).Location
	})
	rig.Equal(t, "the sign-ins with one link", strings.Join(sessions, ""), "/orders")
}

func TestSigningOutRevokesTheSessionInEveryProcess(t *testing.T) {
	f := start(t)
	_, secondURL := f.startProcess(f.Stores)
	ann := f.signIn("ann@example.com")
	cookie := ann.Client.Jar.Cookies(rig.Must(url.Parse(f.url))(t))[0]
	stolen, forged := f.visitor(""), f.visitor("")
	stolen.URL = secondURL
	stolen.Header.Set("Cookie", cookie.String())
	forged.Header.Set("Cookie", cookie.Name+"=A"+cookie.Value)
	f.WipeRedis()
	rig.Equal(t, "the session works in the second process", stolen.isSignedIn(), true)
	rig.Equal(t, "a changed cookie works", forged.isSignedIn(), false)

	ann.post("/sign-out")
	rig.Equal(t, "the session still works", stolen.isSignedIn() || ann.isSignedIn(), false)
	rig.Equal(t, "the orders' page leads to", stolen.get("/orders").Location, "/sign-in?next=%2Forders")
}

func TestNoOtherSiteCanActForABuyerOrRedirectOne(t *testing.T) {
	f := start(t)
	f.Open(1, rig.InShop)
	ann := f.signIn("ann@example.com")
	orderPage := "/orders/" + string(ann.order().ID)
	for _, next := range []string{
		"https://evil.example", "//evil.example", `/\evil.example`, "/s/../..//evil.example", "javascript:alert(1)",
		"/s/kicks\r\nSet-Cookie: a=b", "/%2Fevil.example", "/sign-out",
	} {
		rig.Equal(t, "the redirect for "+next, ann.get("/sign-in?next="+url.QueryEscape(next)).Location, "/")
	}
	rig.Equal(t, "the redirect to an order", ann.get("/sign-in?next="+orderPage).Location, orderPage)

	for _, site := range []string{"cross-site", "same-site"} {
		ann.Header.Set("Sec-Fetch-Site", site)
		for _, path := range []string{"/sign-out", "/sign-in", "/sign-in/code", "/sign-in/link", orderPage} {
			rig.Equal(t, site+" POST "+path, ann.post(path).Status, http.StatusForbidden)
		}
		rig.Equal(
			t,
			"a link starts a checkout",
			strings.Contains(ann.get(orderPage+"?problem=busy").Body, "data-retries"),
			false,
		)
	}
	ann.Header.Set("Origin", "https://evil.example")
	token := ann.get("/token")
	rig.Equal(t, "who may read the token", token.Header.Get("Access-Control-Allow-Origin"), "")
	rig.Equal(t, "caching", token.Header.Get("Cache-Control"), "private, no-store")
	rig.Equal(t, "checkouts", len(f.Stripe.Sessions()), 0)
}

func TestAMailNeedsAnAddressAndAnUnusedProofOfWork(t *testing.T) {
	f := start(t)
	v := f.visitor("")
	proof := rig.Must(v.Proof(t.Context()))(t)
	for _, address := range []string{
		"", "ann", "ann@example", "ann@example.com\r\nBcc: eve@example.com", "Ann <ann@example.com>",
		"ann@example.com, eve@example.com", `"<b>"@example.com`, "ann%example.com@relay.example",
	} {
		page := v.post("/sign-in", "address", address, "proof", proof)
		rig.Contains(t, page.Body, "does not look like an email address")
		rig.Equal(t, "the page has the address's markup", strings.Contains(page.Body, "<b>"), false)
	}
	for _, bad := range []string{"", "{}", strings.Replace(proof, `"number":`, `"number":1`, 1)} {
		rig.Equal(t, "the status", v.post("/sign-in", "address", "ann@example.com", "proof", bad).Status, 422)
	}
	first := v.post("/sign-in", "address", "ann@example.com", "proof", proof)
	rig.Equal(
		t,
		"a second press",
		v.post("/sign-in", "address", "ann@example.com", "proof", proof).Location,
		first.Location,
	)
	rig.Equal(
		t,
		"the proof for another address",
		v.post("/sign-in", "address", "bob@example.com", "proof", proof).Status,
		422,
	)
	rig.Equal(t, "mails", f.Count(`SELECT COUNT(*) FROM shop_jobs`), 1)

	// A visitor cannot escape the network's limit by writing the start of X-Forwarded-For.
	network, statuses := v.Header.Get("X-Forwarded-For"), map[int]int{}
	for i := range 120 {
		v.Header.Set("X-Forwarded-For", fmt.Sprintf("203.0.113.%d, %s", i, network))
		statuses[v.post("/sign-in").Status]++
	}
	rig.Equal(t, "the network was limited", statuses[http.StatusTooManyRequests] > 0, true)
	rig.Equal(t, "the status for another network", f.visitor("").post("/sign-in").Status, 422)
}

func TestTheMailsToOneMailboxAreBoundedAndItsOwnerCanStillSignIn(t *testing.T) {
	f := start(t)
	f.Open(5, rig.InShop)
	f.Buy("a.nn@gmail.com")
	for i := range 12 {
		stranger := f.visitor(fmt.Sprintf("an.n+%d@googlemail.com", i))
		page := stranger.get(stranger.AskForCode(t.Context(), "/").Location).Body
		f.awaitIdle()
		rig.Equal(t, "a mail was sent", len(f.MailsTo(stranger.Address, visitor.CodeSubject)) == 1, i < 10)
		rig.Equal(t, "the page gives advice", strings.Contains(page, "sign in as ann@gmail.com"), i >= 10)
	}
	withOrder := f.visitor("a.nn@gmail.com")
	rig.Contains(t, withOrder.get(withOrder.AskForCode(t.Context(), "/").Location).Body, "sign in as ann@gmail.com")
	f.signIn("ann@gmail.com")
	f.signIn("a.nn@gmail.com")

	bob := f.visitor("bob@example.com")
	_, code, _ := bob.askForCode("/")
	var page string
	for range 4 {
		page = bob.AskForCode(t.Context(), "/").Location
	}
	f.awaitIdle()
	rig.Equal(t, "bob's mails", len(f.MailsTo(bob.Address, visitor.CodeSubject)), 3)
	bob.post(page, "code", code)
	rig.Equal(t, "the first code works", bob.isSignedIn(), true)
}

func TestTheCodePageTellsTheTruthAndARefusedAddressHoldsUpNoMail(t *testing.T) {
	f := start(t)
	says := func(b buyer, page, text string) {
		rig.Eventually(t, "the page says "+text, func() bool { return strings.Contains(b.get(page).Body, text) })
	}
	unknown := f.visitor("unknown@example.com")
	says(unknown, unknown.AskForCode(t.Context(), "/").Location, "We could not send a mail to unknown@example.com")
	rig.Equal(t, "failed mails", f.backlog("failed_jobs", "mail-codes"), 1)

	f.MailDown.Store(true)
	ann := f.visitor("ann@example.com")
	page := ann.AskForCode(t.Context(), "/").Location
	says(ann, page, "is delayed")
	rig.Equal(t, "waiting mails", f.backlog("waiting_jobs", "mail-codes"), 1)
	rig.Eventually(t, "the web UI shows the retry", func() bool {
		return strings.Contains(f.queuePage("mail-codes", "retry_tasks"), "try again later")
	})
	failed := f.queuePage("mail-codes", "archived_tasks")
	rig.Contains(t, failed, "no mailbox")
	rig.Equal(t, "the address is stored", strings.Contains(failed+f.DumpDatabase(), "unknown@"), false)

	f.WipeRedis()
	f.MailDown.Store(false)
	says(ann, page, "We have sent a code")
	rig.Equal(t, "mails", len(f.Inbox.Mails()), 1)
}

func TestTheShopsTokensWorkOnlyInItsOwnSales(t *testing.T) {
	f := start(t)
	f.Open(5, rig.InShop)
	f.Open(5, rig.Named("other"), rig.Window(600))
	foreign := f.Recorded(f.OrderFrom("other", "ann@example.com"))
	ann := f.signIn("ann@example.com")
	door := ann.door()
	door.Order("other", "key", `{"sku": "shoe"}`).Is("forbidden")
	door.Do("POST /v1/orders/"+string(foreign.ID)+"/cancel", "").Is("forbidden")
	for _, path := range []string{"/v1/orders/" + string(foreign.ID), "/v1/sales/other/orders", "/v1/orders"} {
		door.Get(path).Is("forbidden")
	}
	rig.Equal(t, "the other sale's page", ann.get("/s/other").Status, http.StatusNotFound)
	rig.Equal(t, "the other sale's order", ann.post("/orders/"+string(foreign.ID)).Status, http.StatusNotFound)

	own := ann.order()
	door.Get("/v1/sales/kicks/orders").Has(rig.JSON(map[string][]map[string]sale.OrderID{"orders": {{"id": own.ID}}}))
	f.signIn("ann+2@example.com").door().Order(rig.Slug, "key", `{"sku": "shoe"}`).Is("limit_reached")
	orders := ann.get("/orders").Body
	rig.Contains(t, orders, string(own.ID))
	rig.Equal(t, "the list has the other sale's order", strings.Contains(orders, string(foreign.ID)), false)
	f.Act(foreign.ID, "payments", `{"reference": "elsewhere"}`).Is("200")
	f.awaitIdle()
	rig.Equal(t, "mails about the other sale", len(f.MailsTo(ann.Address, string(foreign.ID))), 0)
}

func TestARefusedCodeIsNotRetriedAndDoesNotCountAsSent(t *testing.T) {
	f := start(t)
	f.Open(1, rig.InShop)
	f.MailOverQuota.Store(true)
	for range 3 {
		f.visitor("ann@example.com").AskForCode(t.Context(), "/")
	}
	f.awaitIdle()
	rig.Equal(t, "failed mails", f.Count(`SELECT COUNT(*) FROM shop_jobs WHERE state = 'failed'`), 3)
	f.MailOverQuota.Store(false)
	f.signIn("ann@example.com")
}
