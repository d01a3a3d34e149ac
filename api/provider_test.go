package api_test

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
	"doorbuster/test/rig"
)

// provider is an identity provider with one key at a time.
type provider struct {
	t       *testing.T
	url     string
	keys    atomic.Pointer[string]
	fetches atomic.Int64
}

func newProvider(t *testing.T) *provider {
	p := &provider{t: t}
	p.keys.Store(new("down"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		p.fetches.Add(1)
		time.Sleep(200 * time.Millisecond) // a provider is far away
		_, _ = io.WriteString(w, *p.keys.Load())
	}))
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

// rotate replaces the provider's key, and returns what signs with the new one.
func (p *provider) rotate(id string) func(changes jwt.MapClaims) string {
	key := rig.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(p.t)
	options := jwkset.JWKOptions{Metadata: jwkset.JWKMetadataOptions{KID: id}}
	public := rig.Must(jwkset.NewJWKFromKey(key.Public(), options))(p.t)
	p.keys.Store(new(`{"keys": [` + rig.JSON(public.Marshal()) + `]}`))
	return func(changes jwt.MapClaims) string {
		claims := jwt.MapClaims{
			"sub":   "ann",
			"exp":   time.Now().Add(time.Hour).Unix(),
			"iss":   "idp",
			"aud":   "shop",
			"scope": "openid human",
		}
		maps.Copy(claims, changes)
		token := jwt.NewWithClaims(jwt.SigningMethodES256, claims)
		token.Header["kid"] = id
		return rig.Must(token.SignedString(key))(p.t)
	}
}

// option makes a shop trust the provider's tokens.
func (p *provider) option(c *app.Config) {
	c.Door.JWKSURL = p.url
	c.Door.Tokens = app.Tokens{JWTIssuer: "idp", JWTAudience: "shop", JWTScope: "human"}
}

func TestAProvidersTokenNeedsIssuerAudienceAndScope(t *testing.T) {
	t.Parallel()
	idp := newProvider(t)
	sign := idp.rotate("first")
	shop := rig.NewShop(t, idp.option)
	tryToken(t, shop, sign(nil)).Is("order_not_found")
	asLists := jwt.MapClaims{"scope": nil, "scp": []string{"human"}, "aud": []string{"other", "shop"}}
	tryToken(t, shop, sign(asLists)).Is("order_not_found")
	tryToken(t, shop, sign(jwt.MapClaims{"iss": "other"})).Is("unauthenticated")
	tryToken(t, shop, sign(jwt.MapClaims{"aud": nil})).Is("unauthenticated")
	tryToken(t, shop, sign(jwt.MapClaims{"scope": "inhuman"})).Is("forbidden").Says("scope")
	tryToken(t, shop, rig.Token("ann")).Is("unauthenticated")
}

func TestARotatedKeyIsFetchedOnceForACrowd(t *testing.T) {
	t.Parallel()
	idp := newProvider(t)
	old := idp.rotate("first")(nil)
	shop := rig.NewShop(t, idp.option)
	unpublished := idp.rotate("unpublished")(nil)
	fresh := idp.rotate("second")(nil)
	replies := rig.AtOnce(50, func(int) rig.Reply { return tryToken(t, shop, fresh) })
	wantTally(t, replies, map[string]int{"order_not_found": 50})
	rig.Equal(t, "fetches", idp.fetches.Load(), 2)

	start := time.Now()
	for range 50 {
		tryToken(t, shop, old).Is("unauthenticated")
		tryToken(t, shop, unpublished).Is("unauthenticated")
	}
	mostFetches := 3 + int64(time.Since(start)/(5*time.Second))
	rig.Equal(t, "they are throttled", idp.fetches.Load() <= mostFetches, true)
}

func TestADoorStartsWhileItsProviderIsAway(t *testing.T) {
	t.Parallel()
	idp := newProvider(t)
	token := idp.rotate("first")(nil)
	keys := idp.keys.Swap(new("down"))
	shop := rig.NewShop(t, idp.option)
	tryToken(t, shop, token).Is("unavailable")
	idp.keys.Store(keys)
	rig.Eventually(t, "the token gets in", func() bool {
		return tryToken(t, shop, token).Outcome() == "order_not_found"
	})
}
