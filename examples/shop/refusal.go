package main

import "errors"

// refusal is a no from the door, from Stripe or from this shop.
type refusal struct {
	status       int // of the HTTP answer, if there was one
	code, detail string
	// permanent says that asking again will not help. A wrong key or address is not final, since it can be put right.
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
