package cache

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/redis/go-redis/v9"

	"doorbuster/internal/batch"
)

// Spec describes a family, which is one kind of cached value. The family's keys have type K, and its values have type
// V.
type Spec[K, V any] struct {
	Name  string
	Parts func(K) []string
	Load  func(context.Context, K) (V, error)

	// Append encodes a value for Redis, and Read decodes it. A value that cannot be decoded is loaded again.
	Append func([]byte, V) []byte
	Read   func([]byte) (V, error)

	Lifetime time.Duration
	// Stale is how long a value may still be returned after its Lifetime has passed. A read during that time starts a
	// refresh in the background.
	Stale time.Duration

	// Absent is the error that Load returns if the value does not exist. This error is cached for AbsentLifetime. Other
	// errors are never cached.
	Absent         error
	AbsentLifetime time.Duration
}

// Family reads and writes the cached values that one [Spec] describes.
type Family[K, V any] struct {
	cache     *Cache
	spec      Spec[K, V]
	loadSlots chan struct{}
	gets      *batch.Batcher[K, V] // lets concurrent readers of a key share one Redis read
}

// absentMarker is stored in Redis for a value that does not exist. An encoded value is never equal to this marker.
const absentMarker = "-"

// NewFamily adds one kind of cached value to the cache. Call NewFamily before the cache is in use.
func NewFamily[K, V any](c *Cache, spec Spec[K, V]) *Family[K, V] {
	f := &Family[K, V]{cache: c, spec: spec, loadSlots: make(chan struct{}, maxLoads)}
	f.gets = batch.New(batch.Limits{Size: 10_000, Waiting: 4, Timeout: loadTimeout},
		func(ctx context.Context, _ string, keys []K) ([]V, error) {
			value, err := f.get(ctx, keys[0])
			return slices.Repeat([]V{value}, len(keys)), err
		})
	c.familyWaits = append(c.familyWaits, f.gets.Wait)
	for _, result := range []string{"fresh", "stale", "loaded", "error"} {
		// Create the counter at 0, so that Prometheus sees its first increment as an increase.
		c.results.WithLabelValues(spec.Name, result)
	}
	return f
}

// Get returns the key's value, and loads it on a cache miss. Callers share the value, so they must not modify it.
func (f *Family[K, V]) Get(ctx context.Context, key K) (V, error) {
	return f.gets.One(ctx, f.redisKeys(key).value, key)
}

// Refresh loads the value again. Call it after the underlying data has changed.
func (f *Family[K, V]) Refresh(ctx context.Context, key K) error {
	_, err := f.reload(ctx, key)
	return err
}

// reload takes the key's lock, even if another process owns it, and loads the value.
func (f *Family[K, V]) reload(ctx context.Context, key K) (stored string, err error) {
	owner := rand.Text()
	err = f.cache.redis.Set(ctx, f.redisKeys(key).lock, owner, lockLease).Err()
	if redis.IsOOMError(err) { // Redis is out of memory, but it can still delete the old value
		if err := f.Forget(ctx, key); err != nil {
			return "", err
		}
		return f.query(ctx, key)
	}
	if err != nil {
		return "", fmt.Errorf("locking a cached %s: %w", f.spec.Name, err)
	}
	return f.load(ctx, key, owner)
}

// Forget deletes the cached values of the given keys. If one of these values is being loaded at that moment, the loaded
// value will not be cached. Call Forget after the underlying data has changed.
func (f *Family[K, V]) Forget(ctx context.Context, keys ...K) error {
	pipe := f.cache.redis.Pipeline()
	for _, key := range keys {
		pipe.Del(ctx, f.redisKeys(key).all()...)
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return fmt.Errorf("deleting a cached %s: %w", f.spec.Name, err)
	}
	return nil
}

// redisKeys contains the three Redis keys of one cached value. They store the value, a marker that exists while the
// value is fresh, and the lock for loading the value.
type redisKeys struct{ value, fresh, lock string }

func (n redisKeys) all() []string { return []string{n.value, n.fresh, n.lock} }

func (f *Family[K, V]) redisKeys(key K) redisKeys {
	parts := []string{f.cache.installation, f.spec.Name}
	for _, part := range f.spec.Parts(key) {
		parts = append(parts, url.QueryEscape(part))
	}
	name := "doorbuster:cache:{" + strings.Join(parts, ":") + "}"
	return redisKeys{value: name, fresh: name + ":fresh", lock: name + ":lock"}
}

func (f *Family[K, V]) get(ctx context.Context, key K) (value V, err error) {
	found, err := f.fetch(ctx, key)
	if err != nil {
		f.cache.results.WithLabelValues(f.spec.Name, "error").Inc()
		return value, err
	}
	f.cache.results.WithLabelValues(f.spec.Name, found.result).Inc()
	value, err = f.decode(found.stored)
	if err == nil || found.stored == absentMarker {
		return value, err
	}
	f.cache.log.Info("a cached value cannot be decoded, so it is loaded again",
		"key", f.redisKeys(key).value, "error", err)
	stored, err := f.reload(ctx, key)
	if err != nil {
		return value, err
	}
	return f.decode(stored)
}

func (f *Family[K, V]) decode(stored string) (value V, err error) {
	if stored == absentMarker {
		return value, f.spec.Absent
	}
	return f.spec.Read([]byte(stored))
}

// The fetched type contains an encoded value and a metric label. The label says how the value was obtained: "fresh",
// "stale" or "loaded".
type fetched struct{ stored, result string }

// fetch returns the key's encoded value. If another process is loading the value and Redis has no stale value, fetch
// retries with backoff until the context ends.
func (f *Family[K, V]) fetch(ctx context.Context, key K) (fetched, error) {
	owner := rand.Text()
	pauses := &backoff.ExponentialBackOff{
		InitialInterval: 2 * time.Millisecond,
		Multiplier:      2,
		MaxInterval:     50 * time.Millisecond,
	}
	found, err := backoff.Retry(ctx, func() (fetched, error) {
		found, err := f.tryFetch(ctx, key, owner)
		if err != nil {
			return fetched{}, backoff.Permanent(err)
		}
		if found.stored == "" {
			return fetched{}, ErrLoadTimeout
		}
		return found, nil
	}, backoff.WithBackOff(pauses))
	if errors.Is(err, context.DeadlineExceeded) {
		return fetched{}, ErrLoadTimeout
	}
	return found, err
}

// tryFetch makes one attempt to read or load the value. An empty result means that another process is loading the
// value, so the caller must wait.
func (f *Family[K, V]) tryFetch(ctx context.Context, key K, owner string) (fetched, error) {
	keys := f.redisKeys(key).all()
	reply, err := f.cache.read.Run(ctx, f.cache.redis, keys, owner, lockLease.Milliseconds()).StringSlice()
	if err != nil {
		return fetched{}, fmt.Errorf("reading a cached %s: %w", f.spec.Name, err)
	}
	state, stored := reply[0], reply[1]
	switch {
	case state == "fresh":
		return fetched{stored: stored, result: "fresh"}, nil
	case state == "load" && stored == "":
		stored, err := f.load(ctx, key, owner)
		return fetched{stored: stored, result: "loaded"}, err
	case state == "full": // Redis is out of memory, so each process loads the value without caching it
		loaded, err := f.query(ctx, key)
		if err == nil || stored == "" {
			return fetched{stored: loaded, result: "loaded"}, err
		}
	case state == "load":
		f.refreshInBackground(ctx, key, owner)
	}
	return fetched{stored: stored, result: "stale"}, nil
}

// refreshInBackground reloads a stale value in a new goroutine. The caller must have locked the key in Redis.
//
// If maxRefreshes refreshes are already running, the function does nothing. In that case, another reader tries again
// after the lock has expired.
func (f *Family[K, V]) refreshInBackground(ctx context.Context, key K, owner string) {
	select {
	case f.cache.refreshSlots <- struct{}{}:
	default:
		return
	}
	f.cache.refreshing.Go(func() {
		defer func() { <-f.cache.refreshSlots }()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), loadTimeout)
		defer cancel()
		stored, err := f.query(ctx, key)
		if err != nil { // keep the lock, so that nobody tries again until the lock expires
			f.cache.log.Warn("cannot refresh a cached value, so the stale value stays in use",
				"family", f.spec.Name, "error", err)
			return
		}
		f.finish(ctx, key, owner, stored)
	})
}

// load runs the query, stores its result, and releases the lock. The caller must already have the lock. The argument
// "owner" is the token with which the caller took the lock.
func (f *Family[K, V]) load(ctx context.Context, key K, owner string) (string, error) {
	stored, err := f.query(ctx, key)
	f.finish(ctx, key, owner, stored)
	return stored, err
}

func (f *Family[K, V]) query(ctx context.Context, key K) (string, error) {
	select {
	case f.loadSlots <- struct{}{}:
		defer func() { <-f.loadSlots }()
	case <-ctx.Done():
		return "", ErrLoadTimeout
	}
	value, err := f.spec.Load(ctx, key)
	if err != nil && errors.Is(err, f.spec.Absent) {
		return absentMarker, nil
	}
	if err != nil {
		return "", err
	}
	return string(f.spec.Append(nil, value)), nil
}

func (f *Family[K, V]) finish(ctx context.Context, key K, owner, stored string) {
	fresh, stale := jitter(f.spec.Lifetime), jitter(f.spec.Stale)
	if stored == absentMarker {
		fresh, stale = jitter(f.spec.AbsentLifetime), 0
	}
	kept := fresh + stale
	keys := f.redisKeys(key).all()
	err := f.cache.finish.Run(ctx, f.cache.redis, keys, owner, stored, fresh.Milliseconds(), kept.Milliseconds()).Err()
	if err != nil && ctx.Err() == nil {
		f.cache.log.Warn("cannot store a value in the cache", "family", f.spec.Name, "error", err)
	}
}
