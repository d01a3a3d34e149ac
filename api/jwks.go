package api

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"slices"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"doorbuster/sale"
)

var (
	errNoKeys = &sale.Error{
		Code:   sale.Unavailable,
		Detail: "the identity provider's keys have not been fetched yet",
	}
	errUnknownKey = errors.New("the identity provider has no such key")
)

// providerKeys is an identity provider's public keys. They are fetched every five
// minutes, and for a token with an unknown key at most every five seconds. The
// library's own throttle would spend the fetch's time on waiting for its turn.
type providerKeys struct {
	keys     keyfunc.Keyfunc
	throttle *rate.Limiter
	fetch    singleflight.Group
}

// fetchKeys does not fail if the provider is away. It keeps the keys fresh until ctx ends.
func fetchKeys(ctx context.Context, address string, log *slog.Logger) (*providerKeys, error) {
	keys, err := keyfunc.NewDefaultOverrideCtx(ctx, []string{address}, keyfunc.Override{
		RefreshInterval:   5 * time.Minute,
		HTTPTimeout:       5 * time.Second,
		RefreshUnknownKID: rate.NewLimiter(rate.Inf, 1),
		RateLimitWaitMax:  3 * time.Second,
		RefreshErrorHandlerFunc: func(string) func(context.Context, error) {
			return func(_ context.Context, err error) {
				if withURL, ok := errors.AsType[*url.Error](err); ok {
					err = withURL.Err // the URL may hold a secret
				}
				log.Warn("cannot fetch DOORBUSTER_JWKS_URL; the keys in hand stay in use", "error", err)
			}
		},
	})
	if err != nil {
		return nil, errors.New("DOORBUSTER_JWKS_URL cannot be used")
	}
	return &providerKeys{keys: keys, throttle: rate.NewLimiter(rate.Every(5*time.Second), 1)}, nil
}

// key returns the public key that a token names, fetching the keys if it is unknown.
func (p *providerKeys) key(token *jwt.Token) (any, error) {
	id, _ := token.Header["kid"].(string)
	if p.checkKnown(id) != nil {
		p.refetch(id)
		if err := p.checkKnown(id); err != nil {
			return nil, err
		}
	}
	if id == "" {
		delete(token.Header, "kid") // an empty one would make the library fetch
	}
	return p.keys.Keyfunc(token)
}

// refetch fetches the keys, if the throttle allows. All who call it meanwhile wait
// for the same fetch, so that a rotation turns nobody away. It returns nothing,
// since that fetch may have been for another id: callers check for their own.
func (p *providerKeys) refetch(id string) {
	_, _, _ = p.fetch.Do("", func() (any, error) {
		if !p.throttle.Allow() {
			return nil, nil
		}
		return p.keys.Storage().KeyRead(context.Background(), id) // an unknown id makes the library fetch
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
