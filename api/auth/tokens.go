package auth

import (
	"errors"
	"log/slog"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"doorbuster/sale"
)

// TokenRules says which buyer tokens the door accepts.
type TokenRules struct {
	Secrets []string // for HS256
	JWKSURL string   // for the algorithms with public keys

	Issuer, Audience, ClientID, Scope string // each is required of a token if it is set
}

type Verifier struct {
	rules   TokenRules
	parser  *jwt.Parser
	secrets jwt.VerificationKeySet
	keys    *providerKeys // nil without a JWKS
}

// NewVerifier returns a verifier, which keeps its keys fresh until it is closed.
func NewVerifier(rules TokenRules, log *slog.Logger) (*Verifier, error) {
	v := &Verifier{rules: rules}
	for _, secret := range rules.Secrets {
		v.secrets.Keys = append(v.secrets.Keys, []byte(secret))
	}
	methods := []string{} // nil would allow all
	if len(rules.Secrets) > 0 {
		methods = append(methods, "HS256")
	}
	if rules.JWKSURL != "" {
		keys, err := newProviderKeys(rules.JWKSURL, log)
		if err != nil {
			return nil, err
		}
		v.keys = keys
		methods = append(methods, algorithms()...)
	}
	options := []jwt.ParserOption{
		jwt.WithExpirationRequired(),
		jwt.WithLeeway(5 * time.Second),
		jwt.WithValidMethods(methods),
		jwt.WithIssuer(rules.Issuer),
	}
	if rules.Audience != "" {
		options = append(options, jwt.WithAudience(rules.Audience))
	}
	v.parser = jwt.NewParser(options...)
	return v, nil
}

func (v *Verifier) Close() {
	if v.keys != nil {
		v.keys.close()
	}
}

func (v *Verifier) key(token *jwt.Token) (any, error) {
	if token.Method == jwt.SigningMethodHS256 {
		return v.secrets, nil
	}
	return v.keys.key(token)
}

// Verify returns who a valid token is for.
func (v *Verifier) Verify(token string) (Caller, error) {
	var c claims
	_, err := v.parser.ParseWithClaims(token, &c, v.key)
	if errors.Is(err, errNoKeys) {
		return Caller{}, errNoKeys
	}
	if err != nil {
		return Caller{}, &sale.Error{Code: sale.Unauthenticated, Detail: v.whyRefused(token, &c, err)}
	}
	if v.rules.ClientID != "" && c.client() != v.rules.ClientID {
		const detail = "the token lacks the client_id or azp that this door requires"
		return Caller{}, sale.Errorf(sale.Unauthenticated, detail)
	}
	if err := sale.CheckName("the token's sub", c.Subject); err != nil {
		return Caller{}, sale.Errorf(sale.Unauthenticated, "%v", err)
	}
	buyer := Caller{Buyer: c.Subject, Scopes: c.scopes(), Chances: c.chances()}
	if v.rules.Scope != "" && !buyer.HasScope(v.rules.Scope) {
		return Caller{}, sale.Errorf(sale.Forbidden, "the token lacks the scope %s", v.rules.Scope)
	}
	return buyer, nil
}

// whyRefused words the parser's error, without quoting any of the token.
func (v *Verifier) whyRefused(token string, c *claims, err error) string {
	switch {
	case errors.Is(err, jwt.ErrTokenMalformed):
		return whyMalformed(token)
	case errors.Is(err, errUnknownKey):
		return "the token's kid is none of the identity provider's keys"
	case !errors.Is(err, jwt.ErrTokenInvalidClaims):
		return "the token is not signed with a key and an algorithm that this door accepts"
	case errors.Is(err, jwt.ErrTokenExpired):
		return "the token has expired"
	case errors.Is(err, jwt.ErrTokenNotValidYet):
		return "the token is not valid yet"
	case c.ExpiresAt == nil:
		return "the token lacks exp"
	case v.rules.Issuer != "" && c.Issuer != v.rules.Issuer:
		return "the token lacks the iss that this door requires"
	}
	return "the token lacks the aud that this door requires" // the parser checks nothing else
}
