package auth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/MicahParks/jwkset"
)

const (
	downloadTimeout = 5 * time.Second
	maxKeySetSize   = 1 << 20
)

// algorithms returns the signature algorithms that the door accepts in an identity provider's tokens.
func algorithms() []string {
	return []string{
		"RS256", "RS384", "RS512",
		"PS256", "PS384", "PS512",
		"ES256", "ES384", "ES512",
		"EdDSA",
	}
}

// KeySet contains the signature keys from an identity provider's JSON Web Key Set (JWKS). Encryption keys are ignored.
type KeySet struct {
	Keys     []jwkset.JWK // the usable keys; never empty
	Unusable []string     // for each key that was skipped as unusable, the reason
}

// FetchKeySet downloads and parses a JWKS. An unusable key is skipped, and the other keys are kept. FetchKeySet returns
// an error if no key is usable. The error never contains the URL, because the URL may include a secret.
func FetchKeySet(ctx context.Context, address string) (KeySet, error) {
	document, err := download(ctx, address)
	if withAddress, ok := errors.AsType[*url.Error](err); ok {
		return KeySet{}, withAddress.Err
	}
	if err != nil {
		return KeySet{}, err
	}
	return parseKeySet(document)
}

func download(ctx context.Context, address string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Close = true // do not keep the connection open, because the next fetch is minutes away
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the response has the HTTP status %d", response.StatusCode)
	}
	document, err := io.ReadAll(io.LimitReader(response.Body, maxKeySetSize+1))
	if len(document) > maxKeySetSize {
		return nil, errors.New("the response is larger than 1 MiB")
	}
	return document, err
}

func parseKeySet(text []byte) (KeySet, error) {
	var document struct {
		Keys    []json.RawMessage `json:"keys"`
		KeysURL string            `json:"jwks_uri"`
	}
	if err := json.Unmarshal(text, &document); err != nil {
		return KeySet{}, errors.New(`the response is not a JSON object with a list of "keys"`)
	}
	var set KeySet
	for i, published := range document.Keys {
		key, err := parseKey(published)
		switch {
		case errors.Is(err, errForEncryption):
		case err != nil:
			set.Unusable = append(set.Unusable, fmt.Sprintf("key %d: %v", i+1, err))
		default:
			set.Keys = append(set.Keys, key)
		}
	}
	switch {
	case len(set.Keys) > 0:
		return set, nil
	case len(set.Unusable) > 0:
		return KeySet{}, fmt.Errorf("the response has no usable key; %s", set.Unusable[0])
	case document.KeysURL != "":
		return KeySet{}, errors.New("the response is a discovery document; use the URL in its jwks_uri field")
	}
	return KeySet{}, errors.New("the response has no keys for verifying signatures")
}

var errForEncryption = errors.New("the key is for encryption")

// parseKey parses a public key, and reads only the fields needed to verify a signature. Certificates and thumbprints
// are ignored, because the jwkset library cannot parse the formats used by some identity providers.
func parseKey(published []byte) (jwkset.JWK, error) {
	var key struct {
		ID        string     `json:"kid"`
		Type      jwkset.KTY `json:"kty"`
		Use       jwkset.USE `json:"use"`
		Algorithm string     `json:"alg"`
		Curve     jwkset.CRV `json:"crv"`
		X         string     `json:"x"`
		Y         string     `json:"y"`
		Modulus   string     `json:"n"`
		Exponent  string     `json:"e"`
	}
	if err := json.Unmarshal(published, &key); err != nil {
		return jwkset.JWK{}, errors.New("the key is not a JSON object with string values")
	}
	switch {
	case key.Use == jwkset.UseEnc, key.Curve == jwkset.CrvX25519:
		return jwkset.JWK{}, errForEncryption
	case key.Type == jwkset.KtyOct:
		return jwkset.JWK{}, errors.New("the key is a shared secret, not a public key")
	case key.Algorithm != "" && !slices.Contains(algorithms(), key.Algorithm):
		return jwkset.JWK{}, fmt.Errorf("the door does not accept the key's alg %.40q", key.Algorithm)
	}
	public := jwkset.JWKMarshal{
		KID: key.ID,
		KTY: key.Type,
		ALG: jwkset.ALG(key.Algorithm),
		CRV: key.Curve,
		X:   key.X,
		Y:   key.Y,
		N:   key.Modulus,
		E:   key.Exponent,
	}
	return jwkset.NewJWKFromMarshal(public, jwkset.JWKMarshalOptions{}, jwkset.JWKValidateOptions{})
}
