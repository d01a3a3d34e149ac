package cache

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"doorbuster/internal/batch"
)

// Spec declares a family of keys of type K, whose values have type V.
type Spec[K, V any] struct {
	Name  string
	Parts func(K) []string
	Load  func(context.Context, K) (V, error)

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
	cache *Cache
	spec  Spec[K, V]
	loads chan struct{}
	gets  *batch.Batcher[K, V] // concurrent readers of a key share one read
}

// absent is how absence is stored. It is no JSON value.
const absent = "-"

// NewFamily adds a family to the cache. Call it before the cache is in use.
func NewFamily[K, V any](c *Cache, spec Spec[K, V]) *Family[K, V] {
	f := &Family[K, V]{cache: c, spec: spec, loads: make(chan struct{}, maxLoads)}
	f.gets = batch.New(batch.Limits{Size: 10_000, Waiting: 4, Timeout: patience},
		func(ctx context.Context, _ string, keys []K) ([]V, error) {
			value, err := f.get(ctx, keys[0])
			values := make([]V, len(keys))
			for i := range values {
				values[i] = value
			}
			return values, err
		})
	c.families = append(c.families, f.gets.Wait)
	return f
}

// Get returns the key's value, which callers share and must not change.
func (f *Family[K, V]) Get(ctx context.Context, key K) (V, error) {
	return f.gets.One(ctx, f.names(key)[0], key)
}

// Refresh loads the value again, after a change to the thing.
func (f *Family[K, V]) Refresh(ctx context.Context, key K) error {
	owner := rand.Text()
	if err := f.cache.redis.Set(ctx, f.names(key)[2], owner, lease).Err(); err != nil {
		return fmt.Errorf("locking a cached %s: %w", f.spec.Name, err)
	}
	_, err := f.load(ctx, key, owner)
	return err
}

// Forget drops the values after a change, and voids any load that is under way.
func (f *Family[K, V]) Forget(ctx context.Context, keys ...K) error {
	pipe := f.cache.redis.Pipeline()
	for _, key := range keys {
		pipe.Del(ctx, f.names(key)...)
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return fmt.Errorf("forgetting a cached %s: %w", f.spec.Name, err)
	}
	return nil
}

// names returns the Redis keys of the value, its mark of freshness and its lock.
func (f *Family[K, V]) names(key K) []string {
	parts := []string{f.cache.installation, f.spec.Name}
	for _, part := range f.spec.Parts(key) {
		parts = append(parts, url.QueryEscape(part))
	}
	name := "doorbuster:cache:{" + strings.Join(parts, ":") + "}"
	return []string{name, name + ":fresh", name + ":lock"}
}

func (f *Family[K, V]) get(ctx context.Context, key K) (value V, err error) {
	stored, err := f.fetch(ctx, key)
	switch {
	case err != nil:
		return value, err
	case stored == absent:
		return value, f.spec.Absent
	}
	if err := json.Unmarshal([]byte(stored), &value); err != nil {
		return value, fmt.Errorf("decoding a cached %s: %w", f.spec.Name, err)
	}
	return value, nil
}

func (f *Family[K, V]) fetch(ctx context.Context, key K) (_ string, err error) {
	owner, result := rand.Text(), "stale"
	defer func() {
		if err != nil {
			result = "error"
		}
		f.cache.results.WithLabelValues(f.spec.Name, result).Inc()
	}()
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		reply, err := f.cache.read.Run(ctx, f.cache.redis, f.names(key), owner, lease.Milliseconds()).StringSlice()
		if err != nil {
			return "", fmt.Errorf("reading a cached %s: %w", f.spec.Name, err)
		}
		switch state, stored := reply[0], reply[1]; {
		case state == "fresh":
			result = state
			return stored, nil
		case state == "load" && stored == "":
			result = "loaded"
			return f.load(ctx, key, owner)
		case state == "load":
			f.refreshLater(ctx, key, owner)
			return stored, nil
		case stored != "":
			return stored, nil
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return "", ErrSlow
		}
	}
}

// refreshLater loads in the background if the pool has room. If not, the lock
// lapses and a later reader tries again.
func (f *Family[K, V]) refreshLater(ctx context.Context, key K, owner string) {
	select {
	case f.cache.refreshes <- struct{}{}:
	default:
		return
	}
	f.cache.refreshing.Go(func() {
		defer func() { <-f.cache.refreshes }()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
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
	case f.loads <- struct{}{}:
		defer func() { <-f.loads }()
	case <-ctx.Done():
		return "", ErrSlow
	}
	value, err := f.spec.Load(ctx, key)
	if err != nil && errors.Is(err, f.spec.Absent) {
		return absent, nil
	}
	if err != nil {
		return "", err
	}
	encoded, err := json.Marshal(value)
	return string(encoded), err
}

func (f *Family[K, V]) finish(ctx context.Context, key K, owner, stored string) {
	fresh, stale := jitter(f.spec.Lifetime), jitter(f.spec.Stale)
	if stored == absent {
		fresh, stale = jitter(f.spec.AbsentLifetime), 0
	}
	err := f.cache.finish.Run(ctx, f.cache.redis, f.names(key), owner, stored, fresh.Milliseconds(), (fresh + stale).Milliseconds()).Err()
	if err != nil && ctx.Err() == nil {
		f.cache.log.Warn("could not store a cached value", "family", f.spec.Name, "error", err)
	}
}
