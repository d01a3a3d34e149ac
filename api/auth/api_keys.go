package auth

import (
	"crypto/sha256"
	"crypto/subtle"
	"strings"
)

// Keys is the secrets that callers of one kind may present.
type Keys []key

type key struct {
	name   string
	digest [sha256.Size]byte
}

// NewKeys takes secrets by their names, of which one may be empty.
func NewKeys(secrets map[string]string) (keys Keys) {
	for name, secret := range secrets {
		keys = append(keys, key{name: name, digest: sha256.Sum256([]byte(secret))})
	}
	return keys
}

// Find returns the name of the key that is presented. It compares digests, so its time shows neither a key nor
// its length.
func (k Keys) Find(presented string) (name string, found bool) {
	digest := sha256.Sum256([]byte(presented))
	for _, known := range k {
		if subtle.ConstantTimeCompare(digest[:], known.digest[:]) == 1 {
			return known.name, true
		}
	}
	return "", false
}

// Have reports whether the key is one of them.
func (k Keys) Have(presented string) bool {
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
