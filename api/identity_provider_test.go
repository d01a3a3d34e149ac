package api_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/internal/logs"
	"doorbuster/internal/wire"
	"doorbuster/test/rig"
)

// newProvider starts an identity provider with a usual network latency, so that concurrent requests share one fetch.
func newProvider(t *testing.T) *rig.Provider { return rig.NewProvider(t, 200*time.Millisecond) }

func TestAProvidersTokenNeedsIssuerAudienceAndScope(t *testing.T) {
	t.Parallel()
	idp := newProvider(t)
	sign := idp.Rotate("first")
	shop := rig.NewShop(t, idp.Option)
	tryToken(t, shop, sign(nil)).Is("order_not_found")
	asLists := jwt.MapClaims{"scope": nil, "scp": []string{"human"}, "aud": []string{"other", "shop"}}
	tryToken(t, shop, sign(asLists)).Is("order_not_found")
	tryToken(t, shop, sign(jwt.MapClaims{"iss": "other"})).Is("unauthenticated").Says("iss")
	tryToken(t, shop, sign(jwt.MapClaims{"aud": nil})).Is("unauthenticated").Says("aud")
	tryToken(t, shop, sign(jwt.MapClaims{"exp": nil})).Is("unauthenticated").Says("exp")
	tryToken(t, shop, sign(jwt.MapClaims{"scope": "inhuman"})).Is("forbidden").Says("scope")
	tryToken(t, shop, rig.Token("ann")).Is("unauthenticated")
}

func TestARotatedKeyIsFetchedOnceForConcurrentRequests(t *testing.T) {
	t.Parallel()
	idp := newProvider(t)
	old := idp.Rotate("first")(nil)
	shop := rig.NewShop(t, idp.Option)
	unpublished := idp.Rotate("unpublished")(nil)
	fresh := idp.Rotate("second")(nil)
	replies := rig.AtOnce(50, func(int) rig.Reply { return tryToken(t, shop, fresh) })
	wantTally(t, replies, map[string]int{"order_not_found": 50})
	rig.Equal(t, "fetches", idp.Fetches.Load(), 2)

	start := time.Now()
	for range 50 {
		tryToken(t, shop, old).Is("unauthenticated")
		tryToken(t, shop, unpublished).Is("unauthenticated")
	}
	mostFetches := 3 + int64(time.Since(start)/(5*time.Second))
	rig.Equal(t, "fetches are rate limited", idp.Fetches.Load() <= mostFetches, true)
}

func TestAnAcceptedTokenStopsWorkingWhenItsKeyIsWithdrawn(t *testing.T) {
	t.Parallel()
	for _, nextID := range []string{"second", "first"} { // the provider may give the new key the old key's ID
		idp := newProvider(t)
		unpublished := idp.Rotate("unpublished")(nil)
		token := idp.Rotate("first")(nil)
		shop := rig.NewShop(t, idp.Option)
		for range 2 {
			tryToken(t, shop, token).Is("order_not_found")
		}
		idp.Rotate(nextID)
		tryToken(t, shop, unpublished).Is("unauthenticated") // the unknown key ID makes the door fetch the keys
		tryToken(t, shop, token).Is("unauthenticated")
	}
}

func TestAnAcceptedTokenStillExpires(t *testing.T) {
	t.Parallel()
	const leeway = 5 * time.Second
	idp := newProvider(t)
	sign := idp.Rotate("first")
	shop := rig.NewShop(t, idp.Option)
	expiry := time.Now().Add(2 * time.Second)
	token := sign(jwt.MapClaims{"exp": expiry.Unix()})
	for range 2 {
		tryToken(t, shop, token).Is("order_not_found")
	}
	time.Sleep(time.Until(expiry.Add(leeway)))
	tryToken(t, shop, token).Is("unauthenticated").Says("expired")
}

func TestADoorStartsWhileItsIdentityProviderIsDown(t *testing.T) {
	t.Parallel()
	idp := newProvider(t)
	token := idp.Rotate("first")(nil)
	keys := idp.Keys.Swap(new("down"))
	shop := rig.NewShop(t, idp.Option)
	tryToken(t, shop, token).Is("unavailable")
	idp.Keys.Store(keys)
	rig.Eventually(t, "the token is accepted", func() bool {
		return tryToken(t, shop, token).Outcome() == "order_not_found"
	})
}

// logToFile returns two values. The option sends a shop's log to a file, and the function reads that file.
func logToFile(t *testing.T) (rig.Option, func() string) {
	path := filepath.Join(t.TempDir(), "log")
	file := rig.Must(os.Create(path))(t)
	t.Cleanup(func() { rig.Check(t, file.Close()) })
	option := func(c *app.Config) { c.Log = logs.New(file, slog.LevelWarn, false) }
	return option, func() string { return string(rig.Must(os.ReadFile(path))(t)) }
}

func TestUnusableKeysInAJWKSDoNotAffectTheOtherKeys(t *testing.T) {
	t.Parallel()
	idp := newProvider(t)
	key := rig.Must(rsa.GenerateKey(rand.Reader, 2048))(t)
	template := &x509.Certificate{}
	certificate := rig.Must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))(t)
	published := func(changes map[string]any) map[string]any {
		members := map[string]any{"kty": "RSA", "e": "AQAB", "n": base64.RawURLEncoding.EncodeToString(key.N.Bytes())}
		maps.Copy(members, changes)
		return members
	}
	idp.Keys.Store(new(rig.JSON(map[string]any{"keys": []any{
		published(map[string]any{"kid": "broken", "n": "!"}),
		published(map[string]any{"kid": 7}),
		published(map[string]any{"kid": "of the future", "kty": "AKP"}),
		published(map[string]any{"kid": "for encryption", "use": "enc"}),
		published(map[string]any{"kid": "plain", "use": "enc", "alg": "RSA-OAEP"}),
		published(map[string]any{"kid": "plain", "alg": "RS256"}),
		published(map[string]any{"kid": "bad certificate", "x5c": []string{"AAAA"}}),
		published(map[string]any{
			"kid": "hex thumbprint",
			"x5c": []string{base64.StdEncoding.EncodeToString(certificate)},
			"x5t": strings.Repeat("5F", 20),
		}),
	}})))
	toFile, readLog := logToFile(t)
	shop := rig.NewShop(t, idp.Option, toFile)
	for id, outcome := range map[string]string{
		"plain":           "order_not_found",
		"bad certificate": "order_not_found",
		"hex thumbprint":  "order_not_found",
		"broken":          "unauthenticated",
		"for encryption":  "unauthenticated",
	} {
		token := idp.Signer(jwt.SigningMethodRS256, key, id)(nil)
		rig.Equal(t, id, tryToken(t, shop, token).Outcome(), outcome)
	}
	tryToken(t, shop, idp.Signer(jwt.SigningMethodPS256, key, "plain")(nil)).Is("unauthenticated")
	rig.Contains(t, readLog(), "skipping unusable keys from DOORBUSTER_JWKS_URL", "keys=3")

	finding := rig.Finding(t, rig.Decode[wire.Checkup](shop.Admin.Get("/v1/doctor")), "JWKS")
	rig.Equal(t, "the doctor's level", finding.Level, wire.Warning)
	rig.Contains(t, finding.Detail, "3 usable, 3 ignored")
}

func TestAJWKSResponseWithoutKeysIsLoggedAndTheOldKeysStayInUse(t *testing.T) {
	t.Parallel()
	for cause, response := range map[string]string{
		"no keys":            `{"keys": []}`,
		"discovery document": `{"issuer": "idp", "jwks_uri": "/keys"}`,
		"no usable key":      `{"keys": [{"kty": "oct", "k": "c2VjcmV0"}]}`,
		"not a JSON object":  `<html>Sign in</html>`,
		"larger than":        strings.Repeat(" ", 2<<20),
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			idp := newProvider(t)
			unpublished := idp.Rotate("unpublished")(nil)
			good := idp.Rotate("first")(nil)
			toFile, readLog := logToFile(t)
			shop := rig.NewShop(t, idp.Option, toFile)
			idp.Keys.Store(&response)
			tryToken(t, shop, unpublished).Is("unauthenticated").Says("kid")
			rig.Equal(t, "fetches", idp.Fetches.Load(), 2)
			tryToken(t, shop, good).Is("order_not_found")
			rig.Contains(t, readLog(), "DOORBUSTER_JWKS_URL", cause)
		})
	}
}

func TestATokenWithoutAnAudienceIsAcceptedByItsClientID(t *testing.T) {
	t.Parallel()
	idp := newProvider(t)
	sign := idp.Rotate("first")
	shop := rig.NewShop(t, idp.Option, func(c *app.Config) {
		c.Door.JWTAudience = ""
		c.Door.JWTClientID = "storefront"
	})
	tryToken(t, shop, sign(jwt.MapClaims{"aud": nil, "client_id": "storefront"})).Is("order_not_found")
	tryToken(t, shop, sign(jwt.MapClaims{"aud": nil, "azp": "storefront"})).Is("order_not_found")
	for _, changes := range []jwt.MapClaims{
		{"aud": nil},
		{"aud": "storefront"},
		{"client_id": "forum"},
		{"client_id": "forum", "azp": "storefront"},
		{"client_id": []string{"storefront"}},
	} {
		tryToken(t, shop, sign(changes)).Is("unauthenticated").Says("client_id")
	}

	wantsBoth := shop.Start(idp.Option, func(c *app.Config) { c.Door.JWTClientID = "storefront" })
	tryToken(t, wantsBoth, sign(jwt.MapClaims{"client_id": "storefront"})).Is("order_not_found")
	tryToken(t, wantsBoth, sign(jwt.MapClaims{"aud": nil, "client_id": "storefront"})).Is("unauthenticated")
	tryToken(t, wantsBoth, sign(nil)).Is("unauthenticated")
}

func TestTheErrorForAClaimOfTheWrongTypeNamesTheClaim(t *testing.T) {
	t.Parallel()
	idp := newProvider(t)
	sign := idp.Rotate("first")
	shop := rig.NewShop(t, idp.Option)
	wrong := jwt.MapClaims{"sub": 38, "iss": 1, "aud": 2, "scope": true, "scp": 3, "exp": "noon", "nbf": "dawn"}
	wrong["doorbuster_shop"] = "yes"
	for name, value := range wrong {
		tryToken(t, shop, sign(jwt.MapClaims{name: value})).Is("unauthenticated").Says("token's " + name + " must be")
	}
	tryToken(t, shop, "a.b.c").Is("unauthenticated").Says("neither the API key nor a JWT")
	unused := jwt.MapClaims{"jti": 38, "iat": "yesterday", "client_id": 7, "azp": 7}
	tryToken(t, shop, sign(unused)).Is("order_not_found")
}
