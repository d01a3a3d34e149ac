package auth

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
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
		Detail: "the identity provider's keys have not been fetched yet",
	}
	errUnknownKey = errors.New("the identity provider has no such key")
)

const (
	fetchEvery     = 5 * time.Minute
	refetchEvery   = 5 * time.Second // at most, for tokens with an unknown key
	refetchTimeout = 3 * time.Second // a request waits meanwhile
)

// providerKeys is an identity provider's public keys. It does its own fetching, since the library's
// drops a whole set for one odd key, and takes an empty set for a good one.
type providerKeys struct {
	address  string
	log      *slog.Logger
	keys     keyfunc.Keyfunc
	throttle *rate.Limiter
	fetching singleflight.Group

	refresh periodic.Job
	stop    context.CancelFunc
	running sync.WaitGroup
}

// newProviderKeys does not fail if the provider is away. It keeps the keys fresh until they are closed.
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
	const warning = "cannot fetch DOORBUSTER_JWKS_URL; the keys in hand stay in use"
	p.refresh = periodic.Job{Interval: fetchEvery, Run: p.fetch, Warning: warning}
	p.refresh.RunOnce(ctx, log)
	p.running.Go(func() { p.refresh.Repeat(ctx, log) })
	return p, nil
}

func (p *providerKeys) close() {
	p.stop()
	p.running.Wait()
}

// fetch replaces the keys in hand, unless the provider has no usable one to give.
func (p *providerKeys) fetch(ctx context.Context) error {
	set, err := FetchKeySet(ctx, p.address)
	if err != nil {
		return err
	}
	if len(set.Unusable) > 0 {
		p.log.Warn("leaving out keys of DOORBUSTER_JWKS_URL", "keys", len(set.Unusable), "first", set.Unusable[0])
	}
	return p.keys.Storage().KeyReplaceAll(ctx, set.Keys)
}

// key returns the public key that a token names, fetching the keys if it is unknown.
func (p *providerKeys) key(token *jwt.Token) (any, error) {
	id, _ := token.Header["kid"].(string)
	if p.checkKnown(id) != nil {
		p.refetch()
		if err := p.checkKnown(id); err != nil {
			return nil, err
		}
	}
	if id == "" {
		delete(token.Header, "kid") // the library then tries every key
	}
	return p.keys.Keyfunc(token)
}

// refetch fetches the keys, if the throttle allows. All who call it meanwhile wait
// for the same fetch, so that a rotation turns nobody away.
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

// checkKnown fails unless the key has been fetched. With no id, any key will do.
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
