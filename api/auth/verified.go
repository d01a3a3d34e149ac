package auth

import (
	"context"
	"crypto/sha256"
	"log/slog"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"doorbuster/internal/periodic"
)

const (
	// These two limits keep the cache below 60 MB. With typical tokens, it needs about 35 MB.
	maxVerified      = 100_000
	maxVerifiedBytes = 250 // a token whose claims need more memory is verified each time

	// A token's claims are personal data, such as a phone number. So even a quiet door must forget them.
	forgetVerifiedAfter = 10 * time.Minute
	forgetInterval      = 5 * time.Second
)

// verifiedTokens remembers the tokens that were valid, because a buyer sends the same token with many requests.
// Checking a public-key signature costs several times as much as the rest of a request.
//
// The library's package "expirable" could forget old tokens too. But it keeps 100 extra maps that never shrink, so a
// steady stream of new tokens would take several times the memory.
type verifiedTokens struct {
	// Lookups use Peek, which does not reorder the cache. So the tokens stay sorted by the time of their check.
	byID *lru.Cache[tokenID, verifiedToken]

	stop    context.CancelFunc
	running sync.WaitGroup
}

type digest = [sha256.Size]byte

// tokenID is the first half of a token's SHA-256 digest. That half is too long to guess, and it saves memory.
type tokenID [16]byte

func idOf(token string) tokenID {
	sum := sha256.Sum256([]byte(token))
	return tokenID(sum[:16])
}

type verifiedToken struct {
	caller           Caller
	checked, expires int64   // in Unix seconds
	keySet           *digest // identifies the identity provider's keys at the time of the check
}

// newVerifiedTokens returns an empty cache. Until the cache is closed, it forgets old tokens in the background.
func newVerifiedTokens(log *slog.Logger) *verifiedTokens {
	ctx, stop := context.WithCancel(context.Background())
	v := &verifiedTokens{stop: stop}
	v.byID, _ = lru.New[tokenID, verifiedToken](maxVerified) // fails only if the size is not positive
	v.running.Go(func() { periodic.Job{Interval: forgetInterval, Run: v.forgetOld}.Repeat(ctx, log) })
	return v
}

func (v *verifiedTokens) close() {
	v.stop()
	v.running.Wait()
}

// The method "find" returns the caller of a token that has not expired, and that was checked with the current keys.
func (v *verifiedTokens) find(token tokenID, keySet *digest) (Caller, bool) {
	known, found := v.byID.Peek(token)
	return known.caller, found && known.keySet == keySet && time.Now().Unix() < known.expires
}

func (v *verifiedTokens) add(token tokenID, t verifiedToken) {
	if len(t.caller.Buyer)+len(t.caller.Scopes)+len(t.caller.Identities) <= maxVerifiedBytes {
		t.checked = time.Now().Unix()
		v.byID.Add(token, t)
	}
}

// forgetOld removes each token that would be older than forgetVerifiedAfter when forgetOld runs the next time.
func (v *verifiedTokens) forgetOld(context.Context) error {
	cutoff := time.Now().Add(forgetInterval - forgetVerifiedAfter).Unix()
	for {
		token, oldest, found := v.byID.GetOldest()
		if !found || oldest.checked > cutoff {
			return nil
		}
		v.byID.Remove(token)
	}
}
