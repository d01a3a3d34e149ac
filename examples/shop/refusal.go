package main

import "errors"

// A refusal is the error for a request that the door, Stripe or this shop has refused.
type refusal struct {
	status       int // the HTTP status of the response, or 0 if this shop itself has refused
	code, detail string
	// The field "permanent" is true if a retry can never succeed. A wrong API key or URL is not a permanent error,
	// because a retry can succeed after an operator corrects the setting.
	permanent bool
}

func (r *refusal) Error() string { return r.detail }

func isPermanent(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.permanent
}

func hasCode(err error, code string) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.code == code
}
