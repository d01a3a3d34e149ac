package api

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"doorbuster/sale"
)

// Tokens says which buyer tokens the door accepts.
type Tokens struct {
	Secret  string // for HS256
	JWKSURL string // for the algorithms with public keys

	Issuer, Audience, Scope string // each is required of a token if it is set
}

type verifier struct {
	parser *jwt.Parser
	secret []byte
	scope  string
	keys   *providerKeys // nil without a JWKS
}

// newVerifier returns a verifier, which keeps its keys fresh until ctx ends.
func newVerifier(ctx context.Context, t Tokens, log *slog.Logger) (*verifier, error) {
	v := &verifier{secret: []byte(t.Secret), scope: t.Scope}
	methods := []string{} // nil would allow all
	if t.Secret != "" {
		methods = append(methods, "HS256")
	}
	if t.JWKSURL != "" {
		keys, err := fetchKeys(ctx, t.JWKSURL, log)
		if err != nil {
			return nil, err
		}
		v.keys = keys
		methods = append(methods,
			"RS256", "RS384", "RS512",
			"PS256", "PS384", "PS512",
			"ES256", "ES384", "ES512",
			"EdDSA",
		)
	}
	options := []jwt.ParserOption{
		jwt.WithExpirationRequired(),
		jwt.WithLeeway(5 * time.Second),
		jwt.WithValidMethods(methods),
		jwt.WithIssuer(t.Issuer),
	}
	if t.Audience != "" {
		options = append(options, jwt.WithAudience(t.Audience))
	}
	v.parser = jwt.NewParser(options...)
	return v, nil
}

func (v *verifier) key(token *jwt.Token) (any, error) {
	if token.Method == jwt.SigningMethodHS256 {
		return v.secret, nil
	}
	return v.keys.key(token)
}

type claims struct {
	jwt.RegisteredClaims
	// Providers use either name, for a list or for text with spaces in it.
	Scope jwt.ClaimStrings `json:"scope"`
	SCP   jwt.ClaimStrings `json:"scp"`
}

func (c *claims) hasScope(scope string) bool {
	for _, text := range slices.Concat(c.Scope, c.SCP) {
		if slices.Contains(strings.Fields(text), scope) {
			return true
		}
	}
	return false
}

// buyer returns the subject of a valid token.
func (v *verifier) buyer(token string) (string, error) {
	var c claims
	if _, err := v.parser.ParseWithClaims(token, &c, v.key); err != nil {
		return "", tokenRefusal(err)
	}
	if err := sale.CheckName("the token's sub", c.Subject); err != nil {
		return "", sale.Errorf(sale.Unauthenticated, "%v", err)
	}
	if v.scope != "" && !c.hasScope(v.scope) {
		return "", sale.Errorf(sale.Forbidden, "the token lacks the scope %s", v.scope)
	}
	return c.Subject, nil
}

// tokenRefusal says what is wrong with a token, without quoting any of it.
func tokenRefusal(err error) error {
	detail := "the token is not signed with a key and an algorithm that this door accepts"
	switch {
	case errors.Is(err, errNoKeys):
		return errNoKeys
	case errors.Is(err, jwt.ErrTokenExpired):
		detail = "the token has expired"
	case errors.Is(err, jwt.ErrTokenNotValidYet):
		detail = "the token is not valid yet"
	case errors.Is(err, jwt.ErrTokenRequiredClaimMissing):
		detail = "the token lacks exp, or the iss or aud that this door requires"
	case errors.Is(err, jwt.ErrTokenInvalidIssuer), errors.Is(err, jwt.ErrTokenInvalidAudience):
		detail = "the token has the wrong iss or aud"
	case errors.Is(err, jwt.ErrTokenMalformed):
		detail = "this is neither the API key nor a JWT"
	}
	return &sale.Error{Code: sale.Unauthenticated, Detail: detail}
}
