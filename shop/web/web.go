// Package web serves the shop's pages.
package web

import (
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"net/netip"
	"strings"

	"doorbuster/internal/client"
	"doorbuster/shop/door"
	"doorbuster/shop/payments"
	"doorbuster/shop/signin"
	"doorbuster/shop/theme"
)

// Config contains the dependencies and settings of the pages.
type Config struct {
	Theme *theme.Theme
	Door  *door.Client
	Desk  *signin.Desk
	Till  *payments.Till
	Log   *slog.Logger

	DoorURL        string // the address at which browsers reach the door
	Signer         client.Signer
	TrustedProxies []netip.Prefix
}

type site struct {
	Config
	*renderer
	mux        *http.ServeMux
	headers    http.Header
	cookieName string
	sales      salePages
	networks   *limiter // counts the requests for a sign-in mail from each network
	strangers  *limiter // counts all requests about signing in from each network
	buyers     *limiter // counts the work that each signed-in buyer causes
}

// A serveFunc serves one route. It writes nothing if it returns an error.
type serveFunc = func(http.ResponseWriter, *http.Request) error

// maxForm is the largest size of a form's data.
const maxForm = 8 << 10

// New returns the handler of the shop's listener.
func New(c Config) (http.Handler, error) {
	pages, err := newRenderer(c.Theme)
	if err != nil {
		return nil, err
	}
	s := &site{
		Config:     c,
		renderer:   pages,
		mux:        http.NewServeMux(),
		headers:    securityHeaders(c.DoorURL),
		cookieName: "doorbuster_session",
		sales:      newSalePages(),
		networks:   newLimiter(1, 60),
		strangers:  newLimiter(50, 300),
		buyers:     newLimiter(2, 30),
	}
	if s.isSecure() {
		s.cookieName = "__Host-" + s.cookieName // no other host of the domain can set a cookie with this prefix
	}
	s.route()
	origins := http.NewCrossOriginProtection()
	origins.SetDenyHandler(s.handler(func(http.ResponseWriter, *http.Request) error { return errOtherSite }))
	protected := origins.Handler(s.mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		maps.Copy(w.Header(), s.headers)
		protected.ServeHTTP(w, r)
	}), nil
}

func (s *site) isSecure() bool { return strings.HasPrefix(s.Theme.URL, "https:") }

func (s *site) route() {
	for pattern, serve := range map[string]serveFunc{
		"/":                      func(http.ResponseWriter, *http.Request) error { return errNotFound },
		"GET /{$}":               s.showHome,
		"GET /s/{sale}":          s.showSale,
		"GET /legal/{name}":      s.showLegalPage,
		"GET /theme/{file...}":   s.sendAsset,
		"GET /token":             s.sendToken,
		"GET /sign-in":           s.showSignIn,
		"POST /sign-in":          s.beforeSignIn(s.startSignIn),
		"GET /sign-in/challenge": s.sendChallenge,
		"GET /sign-in/code":      s.beforeSignIn(s.showCodeForm),
		"POST /sign-in/code":     s.beforeSignIn(s.useCode),
		"GET /sign-in/delivery":  s.beforeSignIn(s.sendDelivery),
		"GET /sign-in/link":      s.beforeSignIn(s.showLink),
		"POST /sign-in/link":     s.beforeSignIn(s.useLink),
		"POST /sign-out":         s.signOut,
		"GET /orders":            s.forBuyer(s.showOrders),
		"GET /orders/{order}":    s.forBuyer(s.showOrder),
		"POST /orders/{order}":   s.forBuyer(s.pay),
	} {
		s.mux.Handle(pattern, s.handler(serve))
	}
	s.mux.HandleFunc("POST /stripe", s.Till.ReceiveNotice)
}

func securityHeaders(doorURL string) http.Header {
	doorOrigin := strings.Join(strings.SplitN(doorURL+"/", "/", 4)[:3], "/")
	return http.Header{
		// The policy has no "form-action", because browsers would apply that rule to the redirect to Stripe too.
		"Content-Security-Policy": {"default-src 'self' " + doorOrigin + "; img-src * data:; " +
			"style-src 'self' 'unsafe-inline'; object-src 'none'; base-uri 'none'; frame-ancestors 'none'"},
		"Cache-Control":          {"private, no-store"},
		"Referrer-Policy":        {"same-origin"},
		"X-Content-Type-Options": {"nosniff"},
	}
}

// A failure is an error that has its own page. The field "name" selects the page's texts.
type failure struct {
	status int
	name   string
}

func (f failure) Error() string { return f.name }

var (
	errNotFound      = failure{http.StatusNotFound, "not_found"}
	errSaleNotFound  = failure{http.StatusNotFound, "sale_not_found"}
	errOrderNotFound = failure{http.StatusNotFound, "order_not_found"}
	errOtherSite     = failure{http.StatusForbidden, "other_site"}
	errTooFast       = failure{http.StatusTooManyRequests, "too_fast"}
	errUnavailable   = failure{http.StatusServiceUnavailable, "unavailable"}
)

// The method "handler" shows an error page if the function "serve" returns an error.
func (s *site) handler(serve serveFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			r.Body = http.MaxBytesReader(w, r.Body, maxForm)
		}
		err := serve(w, r)
		if err == nil {
			return
		}
		f, isKnown := errors.AsType[failure](err)
		if !isKnown {
			f = errUnavailable
			s.warn(r, "the shop cannot show a page", err)
		}
		p := s.pageFor(r, s.Theme.Text(f.name+"_title"))
		p.Reloads = r.Method == http.MethodGet && (f == errSaleNotFound || f == errUnavailable)
		if f == errOrderNotFound {
			p.Address = s.Desk.Decode(s.cookie(r)).Address // this error occurs only after the session was checked
		}
		send(w, f.status, render(s.renderer, "error", p, s.Theme.Text(f.name+"_text")))
	})
}

// warn logs an error, unless the visitor has simply left. It logs the route, because the URL may contain a secret.
func (s *site) warn(r *http.Request, message string, err error) {
	if r.Context().Err() == nil {
		s.Log.Warn(message, "route", r.Pattern, "error", err)
	}
}
