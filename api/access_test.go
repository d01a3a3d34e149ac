package api_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/golang-jwt/jwt/v5"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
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
	public := rig.Must(jwkset.NewJWKFromKey(key.Public(), jwkset.JWKOptions{Metadata: jwkset.JWKMetadataOptions{KID: id}}))(p.t)
	p.keys.Store(new(`{"keys": [` + rig.JSON(public.Marshal()) + `]}`))
	return func(changes jwt.MapClaims) string {
		claims := jwt.MapClaims{"sub": "ann", "exp": time.Now().Add(time.Hour).Unix(), "iss": "idp", "aud": "shop", "scope": "openid human"}
		for name, value := range changes {
			claims[name] = value
		}
		token := jwt.NewWithClaims(jwt.SigningMethodES256, claims)
		token.Header["kid"] = id
		return rig.Must(token.SignedString(key))(p.t)
	}
}

func (p *provider) option(c *app.Config) {
	c.Door.JWKSURL, c.Door.Tokens = p.url, app.Tokens{JWTIssuer: "idp", JWTAudience: "shop", JWTScope: "human"}
}

// admits returns how the door answers a token. One that gets in finds no order.
func admits(t *testing.T, shop *rig.Shop, token string) rig.Reply {
	return rig.Caller{T: t, URL: shop.Backend.URL, Bearer: token}.Get("/v1/orders/none")
}

func TestAProvidersTokenNeedsIssuerAudienceAndScope(t *testing.T) {
	t.Parallel()
	idp := newProvider(t)
	sign := idp.rotate("first")
	shop := rig.NewShop(t, idp.option)
	admits(t, shop, sign(nil)).Is("order_not_found")
	admits(t, shop, sign(jwt.MapClaims{"scope": nil, "scp": []string{"human"}, "aud": []string{"other", "shop"}})).Is("order_not_found")
	admits(t, shop, sign(jwt.MapClaims{"iss": "other"})).Is("unauthenticated")
	admits(t, shop, sign(jwt.MapClaims{"aud": nil})).Is("unauthenticated")
	admits(t, shop, sign(jwt.MapClaims{"scope": "inhuman"})).Is("forbidden", "scope")
	admits(t, shop, rig.Token("ann")).Is("unauthenticated")
}

func TestARotatedKeyIsFetchedOnceForACrowd(t *testing.T) {
	t.Parallel()
	idp := newProvider(t)
	old := idp.rotate("first")(nil)
	shop := rig.NewShop(t, idp.option)
	unpublished, fresh := idp.rotate("unpublished")(nil), idp.rotate("second")(nil)
	wantTally(t, rig.AtOnce(50, func(int) rig.Reply { return admits(t, shop, fresh) }), map[string]int{"order_not_found": 50})
	rig.Equal(t, "fetches", idp.fetches.Load(), 2)

	start := time.Now()
	for range 50 {
		admits(t, shop, old).Is("unauthenticated")
		admits(t, shop, unpublished).Is("unauthenticated")
	}
	rig.Equal(t, "they are throttled", idp.fetches.Load() <= 3+int64(time.Since(start)/(5*time.Second)), true)
}

func TestADoorStartsWhileItsProviderIsAway(t *testing.T) {
	t.Parallel()
	idp := newProvider(t)
	token := idp.rotate("first")(nil)
	keys := idp.keys.Swap(new("down"))
	shop := rig.NewShop(t, idp.option)
	admits(t, shop, token).Is("unavailable")
	idp.keys.Store(keys)
	rig.Eventually(t, "the token gets in", func() bool { return admits(t, shop, token).Outcome() == "order_not_found" })
}

func TestOneBuyersFloodIsLimitedAndHarmsNobodyElse(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, func(c *app.Config) { c.Door.BuyerRate = 2 })
	start := time.Now()
	tally := rig.Tally(rig.AtOnce(30, func(int) rig.Reply { return admits(t, shop, rig.Token("ann")) }))
	if got, most := tally["order_not_found"], 4+int(2*time.Since(start).Seconds()); got < 4 || got > most || tally["rate_limited"] != 30-got {
		t.Errorf("got %v", tally)
	}
	admits(t, shop, rig.Token("bob")).Is("order_not_found")
	wantTally(t, rig.AtOnce(30, func(int) rig.Reply { return admits(t, shop, servers.APIKey) }), map[string]int{"order_not_found": 30})
	rig.Eventually(t, "ann gets in again", func() bool { return admits(t, shop, rig.Token("ann")).Outcome() == "order_not_found" })
}

func TestOnlyListedStorefrontsMayCallTheDoor(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, func(c *app.Config) { c.Door.CORSOrigins = []string{"https://shop.example/"} })
	allowed := func(shop *rig.Shop, origin string) string {
		return shop.Anyone.Do("OPTIONS /v1/sales/kicks/orders", "", "Origin: "+origin, "Access-Control-Request-Method: POST",
			"Access-Control-Request-Headers: authorization,content-type,idempotency-key").Header.Get("Access-Control-Allow-Origin")
	}
	rig.Equal(t, "listed", allowed(shop, "https://shop.example"), "https://shop.example")
	rig.Equal(t, "another", allowed(shop, "https://other.example"), "")
	rig.Equal(t, "by default", allowed(shop.Start(), "https://shop.example"), "")
	rig.Contains(t, shop.Anyone.Get("/v1/orders/none", "Origin: https://shop.example").Header.Get("Access-Control-Expose-Headers"), "Location", "Retry-After", "Date")
}

func TestSlowClientsAreCutOff(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	head := "POST /v1/sales/kicks/orders HTTP/1.1\r\nHost: door\r\nAuthorization: Bearer " + servers.APIKey + "\r\n"
	answers := rig.AtOnce(2, func(i int) string {
		connection := rig.Must(new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(shop.Backend.URL, "http://")))(t)
		defer connection.Close()
		rig.Check(t, connection.SetDeadline(time.Now().Add(time.Minute)))
		rig.Must(fmt.Fprint(connection, head, []string{"", "Content-Length: 100\r\n\r\n{"}[i]))(t)
		return string(rig.Must(io.ReadAll(connection))(t))
	})
	rig.Equal(t, "without headers", answers[0], "")
	rig.Contains(t, answers[1], "408", "invalid_request")
}
