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

// algorithms returns those that a provider's tokens may be signed with.
func algorithms() []string {
	return []string{
		"RS256", "RS384", "RS512",
		"PS256", "PS384", "PS512",
		"ES256", "ES384", "ES512",
		"EdDSA",
	}
}

// KeySet is what a provider has published, without its keys for encryption.
type KeySet struct {
	Keys     []jwkset.JWK // at least one
	Unusable []string     // for each of the other keys, why it was left out
}

// FetchKeySet reads each key by itself, so that an odd one costs no other. It fails unless one of them can verify
// tokens. Its error never quotes the address, which may hold a secret.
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
	request.Close = true // the next fetch is minutes away
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the answer has the status %d", response.StatusCode)
	}
	document, err := io.ReadAll(io.LimitReader(response.Body, maxKeySetSize+1))
	if len(document) > maxKeySetSize {
		return nil, errors.New("the answer is larger than 1 MiB")
	}
	return document, err
}

func parseKeySet(text []byte) (KeySet, error) {
	var document struct {
		Keys    []json.RawMessage `json:"keys"`
		KeysURL string            `json:"jwks_uri"`
	}
	if err := json.Unmarshal(text, &document); err != nil {
		return KeySet{}, errors.New(`the answer is not a JSON object with a list of "keys"`)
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
		return KeySet{}, fmt.Errorf("the answer has no usable key; %s", set.Unusable[0])
	case document.KeysURL != "":
		return KeySet{}, errors.New("the answer is a discovery document; use the address in its jwks_uri")
	}
	return KeySet{}, errors.New("the answer has no keys for signatures")
}

var errForEncryption = errors.New("it is for encryption")

// parseKey reads only what a signature is checked with. Certificates and their thumbprints add nothing to that,
// and providers write them in ways that the library refuses.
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
		return jwkset.JWK{}, errors.New("it is not a JSON object whose members are strings")
	}
	switch {
	case key.Use == jwkset.UseEnc, key.Curve == jwkset.CrvX25519:
		return jwkset.JWK{}, errForEncryption
	case key.Type == jwkset.KtyOct:
		return jwkset.JWK{}, errors.New("it is a shared secret, not a public key")
	case key.Algorithm != "" && !slices.Contains(algorithms(), key.Algorithm):
		return jwkset.JWK{}, fmt.Errorf("the door does not accept its alg, %.40q", key.Algorithm)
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
