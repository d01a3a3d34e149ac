package auth

import (
	"crypto/sha256"
	"crypto/subtle"
	"strings"
)

// Keys is a set of named secret keys, such as all API keys or all admin keys.
type Keys []key

type key struct {
	name   string
	digest [sha256.Size]byte
}

// NewKeys builds the set from a map of key names to secrets. One key may have an empty name.
func NewKeys(secrets map[string]string) (keys Keys) {
	for name, secret := range secrets {
		keys = append(keys, key{name: name, digest: sha256.Sum256([]byte(secret))})
	}
	return keys
}

// Find looks up the secret key from a request, and returns the key's name. Find compares SHA-256 digests in constant
// time, so an attacker cannot learn a key's content or length from the response time.
func (k Keys) Find(presented string) (name string, found bool) {
	digest := sha256.Sum256([]byte(presented))
	for _, known := range k {
		if subtle.ConstantTimeCompare(digest[:], known.digest[:]) == 1 {
			return known.name, true
		}
	}
	return "", false
}

// Contains reports whether the set contains the given secret key.
func (k Keys) Contains(presented string) bool {
	_, found := k.Find(presented)
	return found
}

// Bearer returns the bearer token in an Authorization header, or "".
func Bearer(authorization string) string {
	scheme, token, _ := strings.Cut(authorization, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimLeft(token, " ")
}
