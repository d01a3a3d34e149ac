package client

import (
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// Signer creates HS256 buyer tokens, in the same way as a shop's backend.
type Signer struct {
	Secret                            string
	Issuer, Audience, ClientID, Scope string
	Chances                           int64 // the buyer's weight in a draw; if 0, the token has no "chances" claim
	Identities                        map[string]string
	ShopOnly                          bool // true if the token is valid only in sales with the setting "shop"
	Lifetime                          time.Duration
}

type tokenClaims struct {
	ClientID   string            `json:"client_id,omitempty"`
	Scope      string            `json:"scope,omitempty"`
	Chances    int64             `json:"chances,omitempty"`
	Identities map[string]string `json:"identities,omitempty"`
	ShopOnly   bool              `json:"doorbuster_shop,omitempty"`
	jwt.RegisteredClaims
}

// Token returns a token for the buyer.
func (s Signer) Token(buyer string) string {
	claims := tokenClaims{
		ClientID:   s.ClientID,
		Scope:      s.Scope,
		Chances:    s.Chances,
		Identities: s.Identities,
		ShopOnly:   s.ShopOnly,
		RegisteredClaims: jwt.RegisteredClaims{
			Subject:   buyer,
			Issuer:    s.Issuer,
			ExpiresAt: jwt.NewNumericDate(time.Now().Add(s.Lifetime)),
		},
	}
	if s.Audience != "" {
		claims.Audience = jwt.ClaimStrings{s.Audience}
	}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(s.Secret))
	if err != nil {
		panic(err) // cannot happen: HMAC accepts any key, and these claims can always be encoded
	}
	return token
}
