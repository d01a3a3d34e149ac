package rig

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/golang-jwt/jwt/v5"

	"doorbuster/cmd/doorbuster/app"
)

// A Provider is a fake identity provider that publishes one key at a time.
type Provider struct {
	t       testing.TB
	URL     string
	Keys    atomic.Pointer[string] // the body of the provider's answers
	Fetches atomic.Int64
}

// NewProvider starts a provider that takes the given time for each answer. It has no key until [Provider.Rotate].
func NewProvider(t testing.TB, latency time.Duration) *Provider {
	p := &Provider{t: t}
	p.Keys.Store(new("down"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		p.Fetches.Add(1)
		time.Sleep(latency)
		_, _ = io.WriteString(w, *p.Keys.Load())
	}))
	t.Cleanup(server.Close)
	p.URL = server.URL
	return p
}

// Rotate replaces the provider's key. It returns a function that signs tokens with the new key.
func (p *Provider) Rotate(id string) func(changes jwt.MapClaims) string {
	key := Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(p.t)
	options := jwkset.JWKOptions{Metadata: jwkset.JWKMetadataOptions{KID: id}}
	public := Must(jwkset.NewJWKFromKey(key.Public(), options))(p.t)
	p.Keys.Store(new(`{"keys": [` + JSON(public.Marshal()) + `]}`))
	return p.Signer(jwt.SigningMethodES256, key, id)
}

// Signer returns a function that signs tokens with the given key. That function takes changes to the usual claims. A
// claim with the value nil is removed.
func (p *Provider) Signer(method jwt.SigningMethod, key any, id string) func(changes jwt.MapClaims) string {
	return func(changes jwt.MapClaims) string {
		claims := jwt.MapClaims{
			"sub":   "ann",
			"exp":   time.Now().Add(time.Hour).Unix(),
			"iss":   "idp",
			"aud":   "shop",
			"scope": "openid human",
		}
		maps.Copy(claims, changes)
		maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
		token := jwt.NewWithClaims(method, claims)
		token.Header["kid"] = id
		return Must(token.SignedString(key))(p.t)
	}
}

// Option configures a shop to trust the provider's tokens.
func (p *Provider) Option(c *app.Config) {
	c.Door.JWKSURL = p.URL
	c.Door.Tokens = app.Tokens{JWTIssuer: "idp", JWTAudience: "shop", JWTScope: "human"}
}
