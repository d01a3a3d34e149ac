package rest

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"
)

// Key is a secret that callers present. The zero Key matches nothing.
type Key struct {
	digest [sha256.Size]byte
	set    bool
}

// NewKey returns the key for a secret, or the zero Key for an empty one.
func NewKey(secret string) Key {
	return Key{digest: sha256.Sum256([]byte(secret)), set: secret != ""}
}

// Matches compares digests, so its time shows neither the key nor its length.
func (k Key) Matches(presented string) bool {
	digest := sha256.Sum256([]byte(presented))
	return subtle.ConstantTimeCompare(digest[:], k.digest[:]) == 1 && k.set
}

// Bearer returns the request's bearer token, or "".
func Bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimLeft(token, " ")
}
