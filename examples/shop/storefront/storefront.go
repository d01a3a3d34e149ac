// Package storefront serves the pages of the example shop. One page shows a sale by using the kit (Doorbuster's
// ready-made HTML element for buyers). The package also issues buyer tokens for the kit, and has a simulated checkout
// that takes no money.
package storefront

import (
	"crypto/rand"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

//go:embed *.html
var files embed.FS

// Storefront contains the settings and the HTTP handlers of the example shop's pages.
type Storefront struct {
	DoorURL   string
	JWTSecret string
	// Sales contains the slugs of the sales in the page's menu. The page shows the first sale, unless the query
	// parameter "sale" selects another sale.
	Sales []string

	pages *template.Template
}

// Route registers two paths. The path "/" is the page that shows a sale, and "/token" issues buyer tokens. When a buyer
// wants to pay, the page sends the buyer to "/checkout?order=ID".
func (s *Storefront) Route(mux *http.ServeMux) {
	s.pages = template.Must(template.ParseFS(files, "*.html"))
	mux.HandleFunc("GET /{$}", s.showSale)
	mux.HandleFunc("GET /token", s.serveToken)
}

func (s *Storefront) showSale(w http.ResponseWriter, r *http.Request) {
	page := struct {
		*Storefront
		Sale string
	}{Storefront: s, Sale: s.Sales[0]}
	if r.URL.Query().Has("sale") {
		page.Sale = r.URL.Query().Get("sale")
	}
	// Set the cookie with the guest's buyer ID now. Otherwise two concurrent requests to /token could create two
	// different IDs for one browser.
	buyerOf(w, r)
	_ = s.pages.ExecuteTemplate(w, "sale.html", page) // fails only if the browser has disconnected
}

func (s *Storefront) serveToken(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	_, _ = io.WriteString(w, s.Token(w, r))
}

// Token returns a buyer token for the buyer who sent the request. The token is valid for one hour.
func (s *Storefront) Token(w http.ResponseWriter, r *http.Request) string {
	claims := jwt.RegisteredClaims{Subject: buyerOf(w, r), ExpiresAt: jwt.NewNumericDate(time.Now().Add(time.Hour))}
	// Signing cannot fail, because HS256 accepts any key.
	token, _ := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(s.JWTSecret))
	return token
}

// buyerOf returns the buyer ID for a request. It treats each browser as a guest, and sets a cookie to recognise the
// guest later. A real shop must use the ID of a signed-in customer. Otherwise anyone could delete the cookie to bypass
// purchase limits or to enter a draw many times.
func buyerOf(w http.ResponseWriter, r *http.Request) string {
	cookie, err := r.Cookie("guest")
	if err != nil {
		const month = 30 * 24 * 60 * 60
		cookie = &http.Cookie{
			Name: "guest", Value: rand.Text(), Path: "/", MaxAge: month, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		}
		http.SetCookie(w, cookie)
	}
	digest := sha256.Sum256([]byte(cookie.Value))
	return fmt.Sprintf("guest-%x", digest[:8])
}
