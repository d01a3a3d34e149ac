// Package auth finds out who sent a request. It checks API keys, verifies buyers' tokens, and fetches an identity
// provider's public keys.
package auth

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"doorbuster/sale"
)

// Caller is the authenticated sender of a request: either the shop's backend or one buyer.
type Caller struct {
	Backend bool
	KeyName string // the name of the API key that the backend used
	Buyer   string
	Scopes  string // the token's scopes, separated by spaces
	Chances int64  // the token's claim "chances" (for draws); 0 if absent, [sale.BadChances] if invalid
	// Identities is the JSON of the token's claim "identities", or "" if the claim is absent. Never log or store it.
	Identities string
	// ShopOnly is true for a token from Doorbuster's own shop. Such a token is valid only in the shop's sales.
	ShopOnly bool
}

// Actor returns the name under which the caller appears in an order's history.
func (c Caller) Actor() sale.Actor {
	if c.Backend {
		return sale.ByBackend.Named(c.KeyName)
	}
	return sale.ByBuyer
}

func (c Caller) HasScope(scope string) bool { return slices.Contains(strings.Fields(c.Scopes), scope) }

var errOtherBuyer = &sale.Error{
	Code:   sale.Forbidden,
	Detail: "a buyer cannot act for another buyer; omit the field 'buyer', or set it to the token's 'sub' claim",
}

// ActingFor returns the ID of the buyer that a request is for. The parameter "named" is the value of the request's
// field "buyer", or nil if the field is absent. The shop's backend must send the field. If the caller is a buyer, the
// field is optional, and may contain only the caller's own ID.
func (c Caller) ActingFor(named *string) (string, error) {
	switch {
	case c.Backend && named == nil:
		return "", sale.Errorf(sale.InvalidRequest, "the field buyer is required when you call with the API key")
	case c.Backend:
		return *named, sale.CheckName("buyer", *named)
	case named != nil && *named != c.Buyer:
		return "", errOtherBuyer
	}
	return c.Buyer, nil
}

// Identify hashes the identities in the caller's token. An invalid claim is not an error here, because only a sale with
// limits reads the claim.
func (c Caller) Identify(key sale.IdentityKey) sale.Identification {
	var values map[string]*string
	decodeErr := json.Unmarshal([]byte(c.Identities), &values)
	identification, err := key.Identify(values)
	if decodeErr != nil || err != nil {
		return sale.Identification{KeyID: sale.BadIdentities}
	}
	return identification
}
