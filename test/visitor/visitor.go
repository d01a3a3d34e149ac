// Package visitor uses the shop's pages over HTTP, as a browser would. The tests and the benchmark use it.
package visitor

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/servers"

	"github.com/altcha-org/altcha-lib-go"
	"github.com/go-json-experiment/json"
)

// Visitor is one browser, with its own cookies and its own IP address.
type Visitor struct {
	URL, Address string
	Client       *http.Client
	Header       http.Header
}

// New returns a visitor of the shop at the given URL, who has the given email address.
func New(shopURL, address string) *Visitor {
	jar, _ := cookiejar.New(nil) // this cannot fail
	ip := fmt.Sprintf("198.18.%d.%d", rand.N(256), rand.N(256))
	return &Visitor{URL: shopURL, Address: address, Header: http.Header{"X-Forwarded-For": {ip}}, Client: &http.Client{
		Jar:           jar,
		Timeout:       time.Minute,
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Page is a response of the shop. If there was no response, Status is 0 and Body is the error.
type Page struct {
	Status         int
	Header         http.Header
	Location, Body string
}

// Get opens a page.
func (v *Visitor) Get(ctx context.Context, path string) Page {
	return v.do(ctx, http.MethodGet, path, "")
}

// Post sends a form. The further arguments are pairs of a field's name and its value.
func (v *Visitor) Post(ctx context.Context, path string, fields ...string) Page {
	form := url.Values{}
	for pair := range slices.Chunk(fields, 2) {
		form.Set(pair[0], pair[1])
	}
	return v.do(ctx, http.MethodPost, path, form.Encode())
}

func (v *Visitor) do(ctx context.Context, method, path, form string) Page {
	request, err := http.NewRequestWithContext(ctx, method, v.URL+path, strings.NewReader(form))
	if err != nil {
		return Page{Body: err.Error()}
	}
	request.Header = v.Header.Clone()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := v.Client.Do(request)
	if err != nil {
		return Page{Body: err.Error()}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return Page{Body: err.Error()}
	}
	return Page{response.StatusCode, response.Header, response.Header.Get("Location"), string(body)}
}

// Proof fetches a proof-of-work challenge, and solves it.
func (v *Visitor) Proof(ctx context.Context) (string, error) {
	page := v.Get(ctx, "/sign-in/challenge")
	var c altcha.Challenge
	if err := json.Unmarshal([]byte(page.Body), &c); err != nil {
		return "", fmt.Errorf("reading the challenge %q: %w", page.Body, err)
	}
	wanted, err := hex.DecodeString(c.Challenge)
	if err != nil {
		return "", err
	}
	proof := altcha.Payload{Algorithm: c.Algorithm, Challenge: c.Challenge, Salt: c.Salt, Signature: c.Signature}
	text := append(make([]byte, 0, 200), c.Salt...)
	for sha256.Sum256(strconv.AppendInt(text, proof.Number, 10)) != [32]byte(wanted) && proof.Number < c.MaxNumber {
		proof.Number++
	}
	solved, err := json.Marshal(proof)
	return string(solved), err
}

// AskForCode sends the sign-in form. On success, the page's Location is the page that asks for the code.
func (v *Visitor) AskForCode(ctx context.Context, next string) Page {
	proof, err := v.Proof(ctx)
	if err != nil {
		return Page{Body: err.Error()}
	}
	return v.Post(ctx, "/sign-in", "address", v.Address, "proof", proof, "next", next)
}

// CodeSubject is a part of the subject of every mail with a code. The subject starts with the code.
const CodeSubject = "is your code"

// SignIn signs the visitor in with the code from a new mail.
func (v *Visitor) SignIn(ctx context.Context, providers *servers.Providers) error {
	earlier := len(providers.MailsTo(v.Address, CodeSubject))
	asked := v.AskForCode(ctx, "/")
	start := time.Now()
	for ; asked.Location != "" && time.Since(start) < time.Minute; time.Sleep(20 * time.Millisecond) {
		if mails := providers.MailsTo(v.Address, CodeSubject); len(mails) > earlier {
			if page := v.Post(ctx, asked.Location, "code", mails[earlier].Subject[:6]); page.Location != "/" {
				return fmt.Errorf("the code of %s was refused: %d %s", v.Address, page.Status, page.Body)
			}
			return nil
		}
	}
	return fmt.Errorf("%s got no code: %d %s", v.Address, asked.Status, asked.Body)
}

// Checkout presses the button that leads to the payment. It returns the ID of the Stripe session, or "" if the shop
// has sent the visitor elsewhere.
func (v *Visitor) Checkout(ctx context.Context, order sale.OrderID) (session string, page Page) {
	page = v.Post(ctx, "/orders/"+string(order))
	_, session, _ = strings.Cut(page.Location, "/pay/")
	return session, page
}

// Cookie returns the value of the visitor's Cookie header.
func (v *Visitor) Cookie() string {
	address, _ := url.Parse(v.URL) // the visitor has already used this URL
	return strings.Join(wire.Each(v.Client.Jar.Cookies(address), (*http.Cookie).String), "; ")
}
