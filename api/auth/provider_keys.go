package auth

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"doorbuster/internal/periodic"
	"doorbuster/sale"
)

var (
	errNoKeys = &sale.Error{
		Code:   sale.Unavailable,
		Detail: "the door cannot verify tokens until it has fetched the identity provider's keys; try again later",
	}
	errUnknownKey = errors.New("the identity provider has no such key")
)

const (
	fetchEvery     = 5 * time.Minute
	refetchEvery   = 5 * time.Second // a token with an unknown key ID triggers a fetch, at most this often
	refetchTimeout = 3 * time.Second // short, because a buyer's request waits for the fetch
)

// providerKeys caches an identity provider's public keys. It does not let the keyfunc library fetch the keys, because
// the library could leave the door without any keys. The library rejects a whole key set if one key is unusable. The
// library also accepts an empty key set.
type providerKeys struct {
	address   string
	log       *slog.Logger
	keys      keyfunc.Keyfunc
	current   atomic.Pointer[digest] // a hash of the keys; the pointer changes only when the keys do
	throttle  *rate.Limiter
	fetching  singleflight.Group
	replacing sync.Mutex

	refresh periodic.Job
	stop    context.CancelFunc
	running sync.WaitGroup
}

// newProviderKeys fetches the keys, and then refreshes them periodically until close is called. newProviderKeys
// succeeds even if the identity provider is unreachable.
func newProviderKeys(address string, log *slog.Logger) (*providerKeys, error) {
	keys, err := keyfunc.New(keyfunc.Options{Storage: jwkset.NewMemoryStorage()})
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	p := &providerKeys{
		address:  address,
		log:      log,
		keys:     keys,
		throttle: rate.NewLimiter(rate.Every(refetchEvery), 1),
		stop:     stop,
	}
	const warning = "cannot fetch DOORBUSTER_JWKS_URL; any keys that were fetched earlier stay in use"
	p.refresh = periodic.Job{Interval: fetchEvery, Run: p.fetch, Warning: warning}
	p.refresh.RunOnce(ctx, log)
	p.running.Go(func() { p.refresh.Repeat(ctx, log) })
	return p, nil
}

func (p *providerKeys) close() {
	p.stop()
	p.running.Wait()
}

// fetch replaces the cached keys with newly downloaded keys. If no downloaded key is usable, the cache does not change.
func (p *providerKeys) fetch(ctx context.Context) error {
	set, err := FetchKeySet(ctx, p.address)
	if err != nil {
		return err
	}
	if len(set.Unusable) > 0 {
		p.log.Warn("skipping unusable keys from DOORBUSTER_JWKS_URL",
			"keys", len(set.Unusable), "first", set.Unusable[0])
	}
	listed := make([]string, len(set.Keys))
	for i, key := range set.Keys {
		listed[i] = fmt.Sprint(key.Marshal())
	}
	slices.Sort(listed)
	hash := sha256.Sum256([]byte(fmt.Sprint(listed)))

	p.replacing.Lock()
	defer p.replacing.Unlock()
	err = p.keys.Storage().KeyReplaceAll(ctx, set.Keys)
	if before := p.current.Load(); before == nil || *before != hash {
		p.current.Store(&hash)
	}
	return err
}

// The method `key` returns the public key whose ID is in the token's "kid" header. If the ID is not in the cache, the
// method first fetches the identity provider's keys again.
func (p *providerKeys) key(token *jwt.Token) (any, error) {
	id, _ := token.Header["kid"].(string)
	if p.checkKnown(id) != nil {
		p.refetch()
		if err := p.checkKnown(id); err != nil {
			return nil, err
		}
	}
	if id == "" {
		delete(token.Header, "kid") // without a key ID, the keyfunc library tries every key
	}
	return p.keys.Keyfunc(token)
}

// refetch fetches the keys again, at most once per refetchEvery. If a download is already in progress, refetch waits
// for it, because the download may contain a new key. Without the wait, the door would refuse valid tokens that are
// signed with the new key.
func (p *providerKeys) refetch() {
	_, _, _ = p.fetching.Do("", func() (any, error) {
		if p.throttle.Allow() {
			ctx, cancel := context.WithTimeout(context.Background(), refetchTimeout)
			defer cancel()
			if err := p.fetch(ctx); err != nil {
				p.log.Warn(p.refresh.Warning, "error", err)
			}
		}
		return nil, nil
	})
}

// checkKnown returns an error unless a key with this ID is cached. An empty ID matches any cached key.
func (p *providerKeys) checkKnown(id string) error {
	known, _ := p.keys.Storage().KeyReadAll(context.Background())
	if len(known) == 0 {
		return errNoKeys
	}
	hasID := func(key jwkset.JWK) bool { return key.Marshal().KID == id }
	if id != "" && !slices.ContainsFunc(known, hasID) {
		return errUnknownKey
	}
	return nil
}
