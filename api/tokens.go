package api

import (
	"errors"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"doorbuster/internal/sale"
)

// Tokens says which buyer tokens the door accepts.
type Tokens struct {
	Secret string // for HS256
}

type verifier struct {
	parser *jwt.Parser
	secret []byte
}

func newVerifier(t Tokens) *verifier {
	return &verifier{secret: []byte(t.Secret), parser: jwt.NewParser(
		jwt.WithExpirationRequired(), jwt.WithLeeway(5*time.Second), jwt.WithValidMethods([]string{"HS256"}),
	)}
}

func (v *verifier) key(*jwt.Token) (any, error) {
	if len(v.secret) == 0 {
		return nil, errors.ErrUnsupported
	}
	return v.secret, nil
}

// buyer returns the subject of a valid token.
func (v *verifier) buyer(token string) (string, error) {
	var claims jwt.RegisteredClaims
	if _, err := v.parser.ParseWithClaims(token, &claims, v.key); err != nil {
		return "", sale.Errorf(sale.Unauthenticated, "%s", fault(err))
	}
	if err := sale.CheckName("the token's sub", claims.Subject); err != nil {
		return "", sale.Errorf(sale.Unauthenticated, "%v", err)
	}
	return claims.Subject, nil
}

// fault names what is wrong with a token, without quoting any of it.
func fault(err error) string {
	switch {
	case errors.Is(err, jwt.ErrTokenExpired):
		return "the token has expired"
	case errors.Is(err, jwt.ErrTokenNotValidYet):
		return "the token is not valid yet"
	case errors.Is(err, jwt.ErrTokenRequiredClaimMissing):
		return "the token lacks exp, or the iss or aud that this door requires"
	case errors.Is(err, jwt.ErrTokenInvalidIssuer), errors.Is(err, jwt.ErrTokenInvalidAudience):
		return "the token has the wrong iss or aud"
	case errors.Is(err, jwt.ErrTokenMalformed):
		return "this is neither the API key nor a JWT"
	}
	return "the token is not signed with a key and an algorithm that this door accepts"
}
