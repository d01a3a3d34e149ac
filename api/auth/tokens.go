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
	Secrets []string // the shared secrets that verify HS256 tokens
	JWKSURL string   // the URL of the identity provider's public keys, which verify all other tokens

	// Each of these four fields is optional. If a field is set, the token must contain a matching claim.
	Issuer, Audience, ClientID, Scope string
}

type Verifier struct {
	rules    TokenRules
	parser   *jwt.Parser
	secrets  jwt.VerificationKeySet
	verified *verifiedTokens
	keys     *providerKeys // nil if no JWKS URL is configured
}

// NewVerifier returns a verifier of buyer tokens. Until the verifier is closed, it refreshes the identity provider's
// keys in the background.
func NewVerifier(rules TokenRules, log *slog.Logger) (*Verifier, error) {
	v := &Verifier{rules: rules}
	for _, secret := range rules.Secrets {
		v.secrets.Keys = append(v.secrets.Keys, []byte(secret))
	}
	methods := []string{} // must not be nil, because the parser would then accept every algorithm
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
	v.verified = newVerifiedTokens(log)
	return v, nil
}

func (v *Verifier) Close() {
	v.verified.close()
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

// Verify checks a buyer token, and returns the buyer that the token identifies.
func (v *Verifier) Verify(token string) (Caller, error) {
	// Read the keys' identity first. If the keys change during the check, the cache will not use the result.
	var keySet *digest
	if v.keys != nil {
		keySet = v.keys.current.Load()
	}
	id := idOf(token)
	if known, found := v.verified.find(id, keySet); found {
		return known, nil
	}
	var c claims
	buyer, err := v.check(token, &c)
	if err == nil {
		v.verified.add(id, verifiedToken{caller: buyer, expires: c.ExpiresAt.Unix(), keySet: keySet})
	}
	return buyer, err
}

func (v *Verifier) check(token string, c *claims) (Caller, error) {
	_, err := v.parser.ParseWithClaims(token, c, v.key)
	if errors.Is(err, errNoKeys) {
		return Caller{}, errNoKeys
	}
	if err != nil {
		return Caller{}, &sale.Error{Code: sale.Unauthenticated, Detail: v.whyRefused(token, c, err)}
	}
	if v.rules.ClientID != "" && c.client() != v.rules.ClientID {
		const detail = "the token's client_id or azp claim is missing, or is not the client ID that this door requires"
		return Caller{}, sale.Errorf(sale.Unauthenticated, detail)
	}
	if err := sale.CheckName("the token's sub", c.Subject); err != nil {
		return Caller{}, sale.Errorf(sale.Unauthenticated, "%v", err)
	}
	buyer := Caller{Buyer: c.Subject, Scopes: c.scopes(), Chances: c.chances(), Identities: string(c.Identities)}
	buyer.ShopOnly = c.ShopOnly
	if v.rules.Scope != "" && !buyer.HasScope(v.rules.Scope) {
		return Caller{}, sale.Errorf(sale.Forbidden, "the token does not have the required scope %s", v.rules.Scope)
	}
	return buyer, nil
}

// whyRefused turns the JWT parser's error into a message for the caller. The message never quotes the token.
func (v *Verifier) whyRefused(token string, c *claims, err error) string {
	switch {
	case errors.Is(err, jwt.ErrTokenMalformed):
		return whyMalformed(token)
	case errors.Is(err, errUnknownKey):
		return "the token's kid does not match any of the identity provider's keys"
	case !errors.Is(err, jwt.ErrTokenInvalidClaims):
		return "the token is not signed with a key and an algorithm that this door accepts"
	case errors.Is(err, jwt.ErrTokenExpired):
		return "the token has expired"
	case errors.Is(err, jwt.ErrTokenNotValidYet):
		return "the token is not valid yet"
	case c.ExpiresAt == nil:
		return "the token has no exp claim"
	case v.rules.Issuer != "" && c.Issuer != v.rules.Issuer:
		return "the token's iss claim is missing, or is not the issuer that this door requires"
	}
	// The cases above cover every claim that the parser checks, except "aud". So the error must be about "aud".
	return "the token's aud claim is missing, or does not contain the audience that this door requires"
}
