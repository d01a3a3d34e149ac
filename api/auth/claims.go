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

// claims is what the door reads of a buyer's token.
type claims struct {
	jwt.RegisteredClaims

	// Providers use either name, for a list or for text with spaces in it.
	Scope jwt.ClaimStrings `json:"scope"`
	SCP   jwt.ClaimStrings `json:"scp"`

	// Providers use either name. Most doors ask for no client, so no form of these may spoil a token.
	ClientID        any `json:"client_id"`
	AuthorizedParty any `json:"azp"`

	Chances any `json:"chances"` // in a draw

	// These hide the registered claims that decide nothing here, so that their form does not matter.
	UnusedID       json.RawMessage `json:"jti"`
	UnusedIssuedAt json.RawMessage `json:"iat"`
}

// scopes returns the token's, with one space between them.
func (c *claims) scopes() string {
	return strings.Join(strings.Fields(strings.Join(slices.Concat(c.Scope, c.SCP), " ")), " ")
}

// chances takes digits in a string too, since some providers have only such claims.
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

// client returns the application that the token was issued to, or "" if it names none.
func (c *claims) client() string {
	named := c.ClientID
	if named == nil {
		named = c.AuthorizedParty
	}
	client, _ := named.(string)
	return client
}

// whyMalformed says why a token could not be read into [claims]. The decoder's error does not name the claim,
// so each is tried alone.
func whyMalformed(token string) string {
	const notAToken = "this is neither the API key nor a JWT"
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
	} {
		alone, _ := json.Marshal(jwt.MapClaims{claim.name: all[claim.name]}) // it has just been decoded
		if json.Unmarshal(alone, new(claims)) != nil {
			return "the token's " + claim.name + " must be " + claim.form
		}
	}
	return notAToken
}
