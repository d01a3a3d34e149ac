// Package auth finds out who sent a request. It checks API keys, verifies buyers' tokens, and fetches an identity
// provider's public keys.
package auth

import (
	"slices"
	"strings"

	"doorbuster/sale"
)

// Caller is the shop's backend, or else one buyer.
type Caller struct {
	Backend bool
	KeyName string // the name of the backend's
	Buyer   string
	Scopes  string // with spaces between them
	Chances int64  // as [sale.Request] has them
}

// Actor returns the caller as an order's history names it.
func (c Caller) Actor() sale.Actor {
	if c.Backend {
		return sale.ByBackend.Named(c.KeyName)
	}
	return sale.ByBuyer
}

func (c Caller) HasScope(scope string) bool { return slices.Contains(strings.Fields(c.Scopes), scope) }

var errOtherBuyer = &sale.Error{Code: sale.Forbidden, Detail: "buyer must be the token's own sub"}

// ActingFor returns the buyer that a request is about, given the one it names.
func (c Caller) ActingFor(named *string) (string, error) {
	switch {
	case c.Backend && named == nil:
		return "", sale.Errorf(sale.InvalidRequest, "buyer is required with the API key")
	case c.Backend:
		return *named, sale.CheckName("buyer", *named)
	case named != nil && *named != c.Buyer:
		return "", errOtherBuyer
	}
	return c.Buyer, nil
}
