package auth

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/golang-jwt/jwt/v5"

	"doorbuster/sale"
)

// The claims type contains the JWT claims that the door reads from a buyer's token.
type claims struct {
	jwt.RegisteredClaims

	// Identity providers put the scopes in either "scope" or "scp", as a list or as a space-separated string.
	Scope jwt.ClaimStrings `json:"scope"`
	SCP   jwt.ClaimStrings `json:"scp"`

	// Identity providers put the client ID in either "client_id" or "azp". Most doors are not configured to check the
	// client ID, so an unexpected JSON type in these claims must not make a token invalid. That is why both fields have
	// the Go type "any".
	ClientID        any `json:"client_id"`
	AuthorizedParty any `json:"azp"`

	Chances    any             `json:"chances"` // the buyer's number of chances in a draw
	Identities json.RawMessage `json:"identities"`
	ShopOnly   bool            `json:"doorbuster_shop"`

	// The door does not use the claims "jti" and "iat", so a wrong JSON type in these claims must not make a token
	// invalid. The two fields below accept any type, and shadow the stricter fields of RegisteredClaims.
	UnusedID       json.RawMessage `json:"jti"`
	UnusedIssuedAt json.RawMessage `json:"iat"`
}

// The scopes method returns the token's scopes, separated by single spaces.
func (c *claims) scopes() string {
	return strings.Join(strings.Fields(strings.Join(slices.Concat(c.Scope, c.SCP), " ")), " ")
}

// The chances method returns the buyer's number of chances in a draw, from the claim "chances". The result is 0 for an
// absent claim, and [sale.BadChances] for an invalid claim. The claim may be a string such as "3", because some
// identity providers support only string claims.
func (c *claims) chances() int64 {
	if c.Chances == nil {
		return 0
	}
	n, err := strconv.ParseInt(fmt.Sprint(c.Chances), 10, 64)
	if err != nil || n < 1 || n > sale.MaxChances {
		return sale.BadChances
	}
	return n
}

// The client method returns the token's client ID, or "" if there is none. The client ID identifies the application
// that the token was issued to.
func (c *claims) client() string {
	named := c.ClientID
	if named == nil {
		named = c.AuthorizedParty
	}
	client, _ := named.(string)
	return client
}

// whyMalformed returns a message that says why a token could not be decoded into [claims]. The JSON decoder's error
// does not say which claim is invalid, so whyMalformed decodes each claim separately.
func whyMalformed(token string) string {
	const notAToken = "the Authorization header contains neither the API key nor a JWT"
	all := jwt.MapClaims{}
	if _, _, err := jwt.NewParser().ParseUnverified(token, all); err != nil {
		return notAToken
	}
	const text, list, seconds = "a string", "a string or a list of strings", "a number of seconds since 1970"
	for _, claim := range []struct{ name, form string }{
		{name: "sub", form: text},
		{name: "iss", form: text},
		{name: "aud", form: list},
		{name: "scope", form: list},
		{name: "scp", form: list},
		{name: "exp", form: seconds},
		{name: "nbf", form: seconds},
		{name: "doorbuster_shop", form: "true or false"},
	} {
		// Marshal cannot fail, because the value was just decoded from JSON.
		alone, _ := json.Marshal(jwt.MapClaims{claim.name: all[claim.name]})
		if json.Unmarshal(alone, new(claims)) != nil {
			return "the token's " + claim.name + " must be " + claim.form
		}
	}
	return notAToken
}
