package web

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"

	"doorbuster/internal/timing"
	"doorbuster/shop/mail"
	"doorbuster/shop/signin"
)

// signInForm contains the values of the three pages of signing in.
type signInForm struct {
	Address, Next      string
	Problem            string
	ID, Delivery, Code string // for the page that asks for the code
	Token              string // for the page of a link
}

// IsForOrder reports whether the visitor wants to see one order, for example after following a link in a mail.
func (f signInForm) IsForOrder() bool { return strings.HasPrefix(f.Next, "/orders/") }

// problemOf returns the status and the text for an error that the buyer can correct. It returns any other error.
func (s *site) problemOf(err error) (status int, text string, other error) {
	problem, isProblem := errors.AsType[signin.Problem](err)
	switch {
	case !isProblem:
		return http.StatusOK, "", err
	case problem == signin.TooManyMails || problem == signin.TooBusy || problem == networkTooFast:
		status = http.StatusTooManyRequests
	default:
		status = http.StatusUnprocessableEntity
	}
	return status, s.Theme.Text(string(problem)), nil
}

const networkTooFast signin.Problem = "sign_in_too_fast"

// sendSignIn shows the form that asks for an address, with the given problem if there is one.
func (s *site) sendSignIn(w http.ResponseWriter, form signInForm, problem error) error {
	status, text, err := s.problemOf(problem)
	if err == nil {
		form.Problem = text
		send(w, status, render(s.renderer, "sign-in", page{Title: s.Theme.Text("sign_in_title")}, form))
	}
	return err
}

func (s *site) showSignIn(w http.ResponseWriter, r *http.Request) error {
	return s.continueOrSignIn(w, r, nil)
}

// continueOrSignIn sends a buyer on who is already signed in, for example in another tab. Others get the form.
func (s *site) continueOrSignIn(w http.ResponseWriter, r *http.Request, problem error) error {
	next := s.destination(r.FormValue("next"))
	session, err := s.Desk.Session(r.Context(), s.cookie(r))
	switch {
	case err != nil:
		return err
	case session.Address != "" && (problem == nil || errors.Is(problem, signin.NoLongerValid)):
		return redirect(w, r, next)
	}
	return s.sendSignIn(w, signInForm{Next: next}, problem)
}

func (s *site) sendChallenge(w http.ResponseWriter, _ *http.Request) error {
	challenge, err := s.Desk.NewChallenge()
	if err != nil {
		return err
	}
	body, err := json.Marshal(challenge)
	if err == nil {
		sendAs(w, http.StatusOK, "application/json", body)
	}
	return err
}

func (s *site) startSignIn(w http.ResponseWriter, r *http.Request) error {
	form := signInForm{Address: r.PostFormValue("address"), Next: s.destination(r.PostFormValue("next"))}
	if !s.networks.allow(s.networkOf(r), 1) {
		return s.sendSignIn(w, form, networkTooFast)
	}
	id, err := s.Desk.Start(
		r.Context(),
		signin.Request{Address: form.Address, Proof: r.PostFormValue("proof"), Next: form.Next},
	)
	if err != nil {
		return s.sendSignIn(w, form, err)
	}
	return redirect(w, r, "/sign-in/code?"+url.Values{"id": {id}, "next": {form.Next}}.Encode())
}

func (s *site) showCodeForm(w http.ResponseWriter, r *http.Request) error {
	attempt, err := s.Desk.Attempt(r.Context(), r.FormValue("id"))
	if err != nil {
		return s.continueOrSignIn(w, r, err)
	}
	return s.sendCodeForm(w, r, attempt, nil)
}

func (s *site) sendCodeForm(w http.ResponseWriter, r *http.Request, attempt signin.Attempt, problem error) error {
	status, text, err := s.problemOf(problem)
	delivery, deliveryErr := s.Desk.Delivery(r.Context(), attempt)
	if err := cmp.Or(err, deliveryErr); err != nil {
		return err
	}
	send(w, status, render(s.renderer, "code", page{Title: s.Theme.Text("code_title")}, signInForm{
		ID:       r.FormValue("id"),
		Next:     s.destination(r.FormValue("next")),
		Code:     r.PostFormValue("code"),
		Problem:  text,
		Delivery: s.deliveryText(delivery, attempt),
	}))
	return nil
}

func (s *site) deliveryText(delivery signin.Delivery, a signin.Attempt) string {
	return s.Theme.Text(string(delivery), "address", a.Address, "mailbox", mail.Mailbox(a.Address))
}

// beforeSignIn limits a route that anyone can call, and that needs the database.
func (s *site) beforeSignIn(serve serveFunc) serveFunc {
	return func(w http.ResponseWriter, r *http.Request) error {
		if !s.strangers.allow(s.networkOf(r), 1) {
			return errTooFast
		}
		ctx, cancel := context.WithTimeout(r.Context(), timing.Request)
		defer cancel()
		return serve(w, r.WithContext(ctx))
	}
}

// sendDelivery tells the script of the code's page what has become of the mail. The status is 202 while that can
// change.
func (s *site) sendDelivery(w http.ResponseWriter, r *http.Request) error {
	attempt, err := s.Desk.Attempt(r.Context(), r.FormValue("id"))
	if errors.Is(err, signin.NoLongerValid) {
		return errNotFound
	}
	delivery, deliveryErr := s.Desk.Delivery(r.Context(), attempt)
	if err := cmp.Or(err, deliveryErr); err != nil {
		return err
	}
	status := http.StatusOK
	if delivery == signin.Sending || delivery == signin.Delayed {
		status = http.StatusAccepted
	}
	sendAs(w, status, "text/plain; charset=utf-8", []byte(s.deliveryText(delivery, attempt)))
	return nil
}

func (s *site) useCode(w http.ResponseWriter, r *http.Request) error {
	attempt, err := s.Desk.Attempt(r.Context(), r.FormValue("id"))
	if err == nil {
		err = s.Desk.UseCode(r.Context(), attempt, r.PostFormValue("code"))
	}
	switch {
	case err == nil:
		return s.startSession(w, r, attempt.Address, r.FormValue("next"))
	case errors.Is(err, signin.NoLongerValid):
		return s.continueOrSignIn(w, r, err)
	}
	return s.sendCodeForm(w, r, attempt, err)
}

// showLink shows only a button, because mail scanners open the links in a mail.
func (s *site) showLink(w http.ResponseWriter, r *http.Request) error {
	attempt, err := s.Desk.AttemptOfLink(r.Context(), r.FormValue("token"))
	if err != nil {
		return s.continueOrSignIn(w, r, err)
	}
	form := signInForm{Address: attempt.Address, Token: r.FormValue("token"), Next: attempt.Next}
	send(w, http.StatusOK, render(s.renderer, "link", page{Title: s.Theme.Text("sign_in_title")}, form))
	return nil
}

func (s *site) useLink(w http.ResponseWriter, r *http.Request) error {
	attempt, err := s.Desk.UseLink(r.Context(), r.PostFormValue("token"))
	if err != nil {
		return s.continueOrSignIn(w, r, err)
	}
	return s.startSession(w, r, attempt.Address, attempt.Next)
}

func (s *site) startSession(w http.ResponseWriter, r *http.Request, address, next string) error {
	// The new cookie replaces the old one, so the buyer could never sign out of the old session.
	if err := s.Desk.SignOut(r.Context(), s.cookie(r)); err != nil {
		return err
	}
	s.setCookie(w, s.Desk.NewSession(address), signin.SessionLifetime)
	return redirect(w, r, s.destination(next))
}
