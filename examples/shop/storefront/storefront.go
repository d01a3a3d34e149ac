// Package storefront is the example shop's pages: one that has the kit on it, the token that the kit asks for,
// and a checkout that takes no money.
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

// Storefront has the pages' handlers.
type Storefront struct {
	DoorURL   string
	JWTSecret string
	// Sales are the slugs in the page's menu. The first is shown unless the address names another.
	Sales []string

	pages *template.Template
}

// Route adds the sale's page and the buyer's token. The page sends buyers to /checkout?order=ID.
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
	buyerOf(w, r)                                     // so that two requests for a token cannot make two guests
	_ = s.pages.ExecuteTemplate(w, "sale.html", page) // it fails only when the browser has gone
}

func (s *Storefront) serveToken(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	_, _ = io.WriteString(w, s.Token(w, r))
}

// Token returns one for the request's buyer.
func (s *Storefront) Token(w http.ResponseWriter, r *http.Request) string {
	claims := jwt.RegisteredClaims{Subject: buyerOf(w, r), ExpiresAt: jwt.NewNumericDate(time.Now().Add(time.Hour))}
	token, _ := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(s.JWTSecret)) // any key will do
	return token
}

// buyerOf makes each browser a guest, whom a cookie remembers. A real shop names its signed-in customer, or limits
// and draws would mean nothing.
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
