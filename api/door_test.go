package api_test

import (
	"regexp"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/sale"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// withToken returns a client that calls the shop's door with the given bearer token.
func withToken(t *testing.T, shop *rig.Shop, token string) rig.Caller {
	return rig.Caller{T: t, URL: shop.Backend.URL, Bearer: token}
}

func TestABuyerSeesAndOrdersOnlyAsThemselves(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(5)
	path := "/v1/orders/" + string(shop.Buy("ann").ID)
	shop.Buyer("ann").Get(path).Is("200")
	another := shop.Buyer("Ann").Get(path).Is("order_not_found")
	unknownID := sale.NewOrderID("kicks", "nobody", "k")
	unknown := shop.Buyer("Ann").Get("/v1/orders/" + string(unknownID)).Is("order_not_found")
	rig.Equal(t, "the two replies", another.Body, unknown.Body)
	shop.Buyer("bob").Do(orders, `{"sku": "shoe", "buyer": "ann"}`, "Idempotency-Key: k").Is("forbidden")
	shop.Buyer("bob").Get("/v1/sales").Is("forbidden")
	shop.Backend.Get("/v1/sales").Is("200").Has(`{"sales": [{"slug": "kicks", "state": "open"}]}`)
	shop.Backend.Get("/v1/orders/nonsense").Is("order_not_found")
	shop.Backend.Get("/v1/orders/" + string(sale.NewOrderID("nothing", "ann", "k"))).Is("order_not_found")
}

func TestOnlyValidTokensAreAccepted(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(5)
	soon := time.Now().Add(time.Hour).Unix()
	past := time.Now().Add(-time.Hour).Unix()
	sign := func(method jwt.SigningMethod, secret string, claims jwt.MapClaims) string {
		return rig.Must(jwt.NewWithClaims(method, claims).SignedString([]byte(secret)))(t)
	}
	hs256 := jwt.SigningMethodHS256
	good := jwt.MapClaims{"sub": "ann", "exp": soon}
	unsigned := jwt.NewWithClaims(jwt.SigningMethodNone, good)
	for name, token := range map[string]string{
		"nothing":         "",
		"the admin key":   servers.AdminKey,
		"the secret":      servers.JWTSecret,
		"expired":         sign(hs256, servers.JWTSecret, jwt.MapClaims{"sub": "ann", "exp": past}),
		"not yet valid":   sign(hs256, servers.JWTSecret, jwt.MapClaims{"sub": "ann", "exp": soon, "nbf": soon}),
		"no exp":          sign(hs256, servers.JWTSecret, jwt.MapClaims{"sub": "ann"}),
		"no sub":          sign(hs256, servers.JWTSecret, jwt.MapClaims{"exp": soon}),
		"a tab in sub":    sign(hs256, servers.JWTSecret, jwt.MapClaims{"sub": "a\tb", "exp": soon}),
		"another secret":  sign(hs256, servers.APIKey, good),
		"other algorithm": sign(jwt.SigningMethodHS512, servers.JWTSecret, good),
		"unsigned":        rig.Must(unsigned.SignedString(jwt.UnsafeAllowNoneSignatureType))(t),
	} {
		reply := withToken(t, shop, token).Do(orders, `{"sku": "shoe"}`, "Idempotency-Key: k")
		rig.Equal(t, name, reply.Outcome(), "unauthenticated")
	}
	valid := sign(hs256, servers.JWTSecret, good)
	withToken(t, shop, valid).Do(orders, `{"sku": "shoe"}`, "Idempotency-Key: k").Is("202")

	keyless := shop.Start(func(c *app.Config) { c.Door.JWTSecret = "" })
	withToken(t, keyless, sign(hs256, "", good)).Get("/v1/orders/x").Is("unauthenticated")
}

func TestUnknownRoutesAndMethodsReturnProblemDocuments(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	for _, caller := range []rig.Caller{shop.Backend, shop.Admin} {
		caller.Get("/v2/sales").Is("not_found")
		caller.Do("POST /healthz", "").Is("method_not_allowed")
		refusal := caller.Do("DELETE /v1/sales", "").Is("method_not_allowed")
		rig.Contains(t, refusal.Header.Get("Allow"), "GET")
	}
}

func TestTheDoorServesItsAPIDocsWithoutExternalHosts(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Anyone.Get("/healthz").Is("200")
	shop.Anyone.Get("/readyz").Is("200")
	shop.Anyone.Get("/openapi.json").Is("200").Has(`{"paths": {
		"/v1/sales/{sale}/orders": {"post": {"parameters": [{"name": "sale"}, {"name": "Idempotency-Key"}]}},
		"/v1/orders/{id}": {},
		"/readyz": {}
	}}`)
	page := shop.Anyone.Get("/docs").Is("200")
	rig.Contains(t, page.Header.Get("Content-Security-Policy"), "default-src 'self'")
	links := regexp.MustCompile(`(?:src|href)="([^":]+)"`).FindAllStringSubmatch(page.Body, -1)
	rig.Equal(t, "files", len(links), 3)
	for _, link := range links {
		file := link[1]
		shop.Anyone.Get("/" + file).Is("200")
	}
}
