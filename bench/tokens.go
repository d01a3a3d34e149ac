package main

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/go-json-experiment/json"
	"github.com/golang-jwt/jwt/v5"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/test/servers"
)

const issuer, audience = "https://login.example", "shop"

// signTokens returns a token for the buyer of each of the first n orders, as an identity provider would sign it. Call
// it before Doorbuster starts, because it makes the door trust the provider.
func (s *scenarioRun) signTokens(method jwt.SigningMethod, n int) (tokens []string, err error) {
	s.installation.Env = append(s.installation.Env,
		"DOORBUSTER_JWT_ISSUER="+issuer, "DOORBUSTER_JWT_AUDIENCE="+audience)
	var key crypto.PrivateKey = []byte(servers.JWTSecret)
	if method != jwt.SigningMethodHS256 {
		if key, err = s.publishKey(method); err != nil {
			return nil, err
		}
	}
	tokens = make([]string, n)
	for i := range tokens {
		token := jwt.NewWithClaims(method, jwt.RegisteredClaims{
			Subject: hotOrder(i).Buyer, Issuer: issuer, Audience: []string{audience},
			ExpiresAt: jwt.NewNumericDate(time.Now().Add(time.Hour)),
		})
		token.Header["kid"] = "first"
		if tokens[i], err = token.SignedString(key); err != nil {
			return nil, err
		}
	}
	return tokens, nil
}

// publishKey creates a key pair, and starts a server from which the door fetches the public key.
func (s *scenarioRun) publishKey(method jwt.SigningMethod) (key crypto.Signer, err error) {
	if method == jwt.SigningMethodRS256 {
		key, err = rsa.GenerateKey(rand.Reader, 2048)
	} else {
		key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	}
	if err != nil {
		return nil, err
	}
	options := jwkset.JWKOptions{Metadata: jwkset.JWKMetadataOptions{KID: "first"}}
	public, keyErr := jwkset.NewJWKFromKey(key.Public(), options)
	body, err := json.Marshal(jwkset.JWKSMarshal{Keys: []jwkset.JWKMarshal{public.Marshal()}})
	url := s.serve(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) })
	s.installation.Env = append(s.installation.Env, "DOORBUSTER_JWKS_URL="+url)
	return key, errors.Join(keyErr, err)
}

// The method "serve" starts an HTTP server that runs until the scenario ends, and returns the server's URL.
func (s *scenarioRun) serve(handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	s.servers = append(s.servers, server)
	return server.URL
}

// byBuyers measures the throughput of a request that 5,000 buyers send again and again, each with their own token.
func byBuyers(
	method jwt.SigningMethod, request func(v *crowd.Visitor, orderID, token string) string,
) func(*scenarioRun) (figures, error) {
	const buyers = 5000
	return func(s *scenarioRun) (figures, error) {
		tokens, err := s.signTokens(method, buyers)
		if err != nil {
			return nil, err
		}
		if err := s.fill(hotSale(), buyers); err != nil {
			return nil, err
		}
		ids := orderIDs(buyers)
		return s.rateAndCosts(s.timedLoad(s.door.DoorURL), func(v *crowd.Visitor, n int) error {
			id := ids[n%buyers]
			return cmp.Or(want(request(v, id, tokens[n%buyers]), crowd.OK), want(v.Field("id"), id))
		})
	}
}

func ownOrder(v *crowd.Visitor, orderID, token string) string { return v.Poll(orderID, token, 0) }

func ownList(v *crowd.Visitor, _, token string) string {
	return v.Get("/v1/sales/drop-0/orders", token, "Content-Type", "application/json", "Idempotency-Key", "none")
}
