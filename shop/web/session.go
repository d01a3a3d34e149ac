package web

import (
	"net/http"
	"net/url"
	"regexp"
	"time"

	"doorbuster/sale"
	"doorbuster/shop/mail"
)

// The method "cookie" returns the value of the session cookie, or "" if the request has none.
func (s *site) cookie(r *http.Request) string {
	cookie, err := r.Cookie(s.cookieName)
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (s *site) setCookie(w http.ResponseWriter, value string, lifetime time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name:     s.cookieName,
		Value:    value,
		Path:     "/",
		MaxAge:   int(lifetime.Seconds()),
		HttpOnly: true,
		Secure:   s.isSecure(),
		SameSite: http.SameSiteLaxMode, // with "Strict", a link in a mail or from Stripe would open signed out
	})
}

// forBuyer sends a visitor who is not signed in to the sign-in page. Otherwise it calls the function "serve".
func (s *site) forBuyer(
	serve func(w http.ResponseWriter, r *http.Request, buyer string) error,
) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		session, err := s.Desk.Session(r.Context(), s.cookie(r))
		switch {
		case err != nil:
			return err
		case session.Address == "":
			return redirect(w, r, "/sign-in?next="+url.QueryEscape(s.destination(r.URL.Path)))
		case !s.buyers.allow(session.Address, 1):
			return errTooFast
		}
		return serve(w, r, session.Address)
	}
}

func redirect(w http.ResponseWriter, r *http.Request, address string) error {
	http.Redirect(w, r, address, http.StatusSeeOther)
	return nil
}

var destinations = regexp.MustCompile(`^/(s/[a-z0-9-]{1,64}|orders(/[a-z0-9-]{1,64}\.[\w-]{1,40})?)$`)

// destination returns the path to which a buyer goes after signing in. It allows only the shop's own pages, so a link
// cannot lead a buyer to another site.
func (s *site) destination(wanted string) string {
	if u, err := url.Parse(wanted); err == nil && destinations.MatchString(u.Path) {
		return u.Path
	}
	return "/"
}

// sendToken gives the kit a token for the door.
func (s *site) sendToken(w http.ResponseWriter, r *http.Request) error {
	session, err := s.Desk.Session(r.Context(), s.cookie(r))
	if err != nil {
		return err
	}
	if session.Address == "" {
		w.WriteHeader(http.StatusUnauthorized)
		return nil
	}
	signer := s.Signer
	signer.Identities = map[string]string{sale.EmailIdentity: mail.Mailbox(session.Address)}
	sendAs(w, http.StatusOK, "text/plain", []byte(signer.Token(session.Address)))
	return nil
}

func (s *site) signOut(w http.ResponseWriter, r *http.Request) error {
	if err := s.Desk.SignOut(r.Context(), s.cookie(r)); err != nil {
		return err
	}
	s.setCookie(w, "", -time.Second)
	return redirect(w, r, "/#signed-out")
}
