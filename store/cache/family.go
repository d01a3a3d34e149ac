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

// Spec declares a family of keys of type K, whose values have type V.
type Spec[K, V any] struct {
	Name  string
	Parts func(K) []string
	Load  func(context.Context, K) (V, error)

	// Append and Read are the values' stored format. A value that cannot be read is loaded again.
	Append func([]byte, V) []byte
	Read   func([]byte) (V, error)

	Lifetime time.Duration
	// Stale is for how much longer a value is served while it is being loaded
	// again in the background.
	Stale time.Duration

	// Absent is the error by which Load says that there is no such thing. It is
	// the only error that is cached, for AbsentLifetime.
	Absent         error
	AbsentLifetime time.Duration
}

// Family reads and writes the keys of one [Spec].
type Family[K, V any] struct {
	cache     *Cache
	spec      Spec[K, V]
	loadSlots chan struct{}
	gets      *batch.Batcher[K, V] // concurrent readers of a key share one read
}

// absentMarker is how absence is stored. No record looks like it.
const absentMarker = "-"

// NewFamily adds a family to the cache. Call it before the cache is in use.
func NewFamily[K, V any](c *Cache, spec Spec[K, V]) *Family[K, V] {
	f := &Family[K, V]{cache: c, spec: spec, loadSlots: make(chan struct{}, maxLoads)}
	f.gets = batch.New(batch.Limits{Size: 10_000, Waiting: 4, Timeout: loadTimeout},
		func(ctx context.Context, _ string, keys []K) ([]V, error) {
			value, err := f.get(ctx, keys[0])
			return slices.Repeat([]V{value}, len(keys)), err
		})
	c.familyWaits = append(c.familyWaits, f.gets.Wait)
	for _, result := range []string{"fresh", "stale", "loaded", "error"} {
		c.results.WithLabelValues(spec.Name, result) // so that the first one shows as an increase
	}
	return f
}

// Get returns the key's value, which callers share and must not change.
func (f *Family[K, V]) Get(ctx context.Context, key K) (V, error) {
	return f.gets.One(ctx, f.redisKeys(key).value, key)
}

// Refresh loads the value again, after a change to the thing.
func (f *Family[K, V]) Refresh(ctx context.Context, key K) error {
	_, err := f.reload(ctx, key)
	return err
}

// reload takes the lock from whoever has it, and loads the value.
func (f *Family[K, V]) reload(ctx context.Context, key K) (stored string, err error) {
	owner := rand.Text()
	err = f.cache.redis.Set(ctx, f.redisKeys(key).lock, owner, lockLease).Err()
	if redis.IsOOMError(err) { // a full Redis can still drop the old value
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

// Forget drops the values after a change, and voids any load that is under way.
func (f *Family[K, V]) Forget(ctx context.Context, keys ...K) error {
	pipe := f.cache.redis.Pipeline()
	for _, key := range keys {
		pipe.Del(ctx, f.redisKeys(key).all()...)
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return fmt.Errorf("forgetting a cached %s: %w", f.spec.Name, err)
	}
	return nil
}

// redisKeys is the Redis keys of one value.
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
	f.cache.log.Info("loading a cached value that cannot be read", "key", f.redisKeys(key).value, "error", err)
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

// fetched is a stored value, and how it was come by: fresh, stale or loaded.
type fetched struct{ stored, result string }

// fetch waits for as long as another process is loading the value and there is no stale one.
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
			return fetched{}, ErrSlow
		}
		return found, nil
	}, backoff.WithBackOff(pauses))
	if errors.Is(err, context.DeadlineExceeded) {
		return fetched{}, ErrSlow
	}
	return found, err
}

// tryFetch returns no value if the caller must wait.
func (f *Family[K, V]) tryFetch(ctx context.Context, key K, owner string) (fetched, error) {
	reply, err := f.cache.read.Run(ctx, f.cache.redis, f.redisKeys(key).all(), owner, lockLease.Milliseconds()).StringSlice()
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
	case state == "full": // nobody can store the value, so each process loads it for its own readers
		loaded, err := f.query(ctx, key)
		if err == nil || stored == "" {
			return fetched{stored: loaded, result: "loaded"}, err
		}
	case state == "load":
		f.refreshInBackground(ctx, key, owner)
	}
	return fetched{stored: stored, result: "stale"}, nil
}

// refreshInBackground loads in the background if the pool has room. If not, the lock
// lapses and a later reader tries again.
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
		if err != nil { // the lock stays, which spaces out the next attempts
			f.cache.log.Warn("serving an old cached value", "family", f.spec.Name, "error", err)
			return
		}
		f.finish(ctx, key, owner, stored)
	})
}

// load runs the query for the lock's owner, and frees the lock.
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
		return "", ErrSlow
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
		f.cache.log.Warn("could not store a cached value", "family", f.spec.Name, "error", err)
	}
}
