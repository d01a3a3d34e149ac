package auth

import (
	"crypto/sha256"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"
)

const (
	// These two limits keep the cache below about 60 MB. With typical tokens, it needs about 30 MB.
	maxVerified      = 100_000
	maxVerifiedBytes = 300 // a token whose claims need more memory is verified each time

	// A token's claims are personal data, such as a phone number. So even a quiet door must forget them.
	forgetVerifiedAfter = 10 * time.Minute
)

// verifiedTokens remembers the tokens that were valid, because a buyer sends the same token with many requests.
// Checking a public-key signature costs several times as much as the rest of a request.
type verifiedTokens struct {
	byDigest *expirable.LRU[digest, verifiedToken]
}

type digest = [sha256.Size]byte

type verifiedToken struct {
	caller  Caller
	expires int64   // in Unix seconds
	keySet  *digest // identifies the identity provider's keys at the time of the check
}

func newVerifiedTokens() verifiedTokens {
	return verifiedTokens{expirable.NewLRU[digest, verifiedToken](maxVerified, nil, forgetVerifiedAfter)}
}

// The method "find" returns the caller of a token that has not expired, and that was checked with the current keys.
func (v verifiedTokens) find(token digest, keySet *digest) (Caller, bool) {
	known, found := v.byDigest.Get(token)
	return known.caller, found && known.keySet == keySet && time.Now().Unix() < known.expires
}

func (v verifiedTokens) add(token digest, t verifiedToken) {
	if len(t.caller.Buyer)+len(t.caller.Scopes)+len(t.caller.Identities) <= maxVerifiedBytes {
		v.byDigest.Add(token, t)
	}
}
