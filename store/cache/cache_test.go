package cache_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"doorbuster/internal/metrics"
	"doorbuster/store/cache"
	"doorbuster/test/rig"
)

var errAbsent = errors.New("absent")

type key struct{ first, second string }

// fixture is one Doorbuster installation with one Redis server. Each call of its method "family" simulates another
// process, by creating a separate Cache that uses the same Redis keys.
type fixture struct {
	*rig.Stores
	t     *testing.T
	id    string
	loads atomic.Int64
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	return &fixture{Stores: rig.NewStores(t), t: t, id: rand.Text()}
}

func (f *fixture) family(lifetime, stale time.Duration, load func(key) (string, error)) *cache.Family[key, string] {
	c := cache.New(f.Redis, f.id, metrics.New().Cache, rig.Log(f.t))
	f.t.Cleanup(c.Wait)
	return cache.NewFamily(c, cache.Spec[key, string]{
		Name:           "thing",
		Parts:          func(k key) []string { return []string{k.first, k.second} },
		Append:         func(b []byte, value string) []byte { return append(b, value...) },
		Read:           func(b []byte) (string, error) { return string(b), nil },
		Lifetime:       lifetime,
		Stale:          stale,
		Absent:         errAbsent,
		AbsentLifetime: time.Minute,
		Load: func(_ context.Context, k key) (string, error) {
			f.loads.Add(1)
			return load(k)
		},
	})
}

// get returns the key's value, or the error message if the read fails.
func (f *fixture) get(family *cache.Family[key, string], k key) string {
	value, err := family.Get(f.t.Context(), k)
	if err != nil {
		return err.Error()
	}
	return value
}

func TestKeysDoNotCollideAndExpireAtDifferentTimes(t *testing.T) {
	f := newFixture(t)
	family := f.family(time.Hour, 0, func(k key) (string, error) { return k.first, nil })
	rig.Equal(t, "first", f.get(family, key{first: "a:b", second: "c"}), "a:b")
	rig.Equal(t, "second", f.get(family, key{first: "a", second: "b:c"}), "a")
	for i := range 50 {
		f.get(family, key{first: fmt.Sprint(i)})
	}
	minutes := map[time.Duration]bool{}
	for _, name := range f.Redis.Keys(t.Context(), "*"+f.id+"*}").Val() {
		lifetime := f.Redis.PTTL(t.Context(), name).Val()
		rig.Equal(t, "the lifetime is in range", lifetime > 59*time.Minute && lifetime <= 72*time.Minute, true)
		minutes[lifetime.Round(time.Minute)] = true
	}
	rig.Equal(t, "the lifetimes differ", len(minutes) > 5, true)
}

func TestAbsenceIsCachedAndAnErrorIsNot(t *testing.T) {
	f := newFixture(t)
	family := f.family(time.Hour, 0, func(k key) (string, error) {
		if k.first == "absent" {
			return "", errAbsent
		}
		return "", errors.New("broken")
	})
	for range 3 {
		rig.Equal(t, "absence", f.get(family, key{first: "absent"}), "absent")
		rig.Equal(t, "error", f.get(family, key{first: "broken"}), "broken")
	}
	rig.Equal(t, "loads", f.loads.Load(), 1+3)
}

func TestAReaderTimesOutWhileAnotherProcessLoadsTheKey(t *testing.T) {
	f := newFixture(t)
	release := make(chan struct{})
	load := func(key) (string, error) {
		<-release
		return "value", nil
	}
	loader := f.family(time.Hour, 0, load)
	waiter := f.family(time.Hour, 0, load)
	loaded := make(chan string)
	go func() { loaded <- f.get(loader, key{}) }()
	rig.Eventually(t, "the load has started", func() bool { return f.loads.Load() == 1 })
	lock := rig.Must(f.Redis.Keys(t.Context(), "*"+f.id+"*:lock").Result())(t)[0]
	// Remove the lock's expiry. Otherwise, on a slow machine, the lock could expire while the second reader waits. That
	// reader would then load the value itself.
	rig.Check(t, f.Redis.Persist(t.Context(), lock).Err())
	_, err := waiter.Get(t.Context(), key{})
	if !errors.Is(err, cache.ErrLoadTimeout) && !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the waiter got %v", err)
	}
	close(release)
	rig.Equal(t, "the loader", <-loaded, "value")
	rig.Equal(t, "loads", f.loads.Load(), 1)
}

func TestASlowLoaderNeverOverwritesANewerValue(t *testing.T) {
	f := newFixture(t)
	release := make(chan struct{})
	loaded := make(chan string)
	slow := f.family(time.Hour, 0, func(key) (string, error) {
		<-release
		return "old", nil
	})
	go func() { loaded <- f.get(slow, key{}) }()
	rig.Eventually(t, "the load has started", func() bool { return f.loads.Load() == 1 })
	quick := f.family(time.Hour, 0, func(key) (string, error) { return "new", nil })
	rig.Check(t, quick.Refresh(t.Context(), key{}))
	close(release)
	<-loaded
	rig.Equal(t, "value", f.get(slow, key{}), "new")
}

func TestAStaleValueIsServedWhileABoundedPoolRefreshesIt(t *testing.T) {
	f := newFixture(t)
	const keys = 10
	release := make(chan struct{})
	family := f.family(20*time.Millisecond, time.Hour, func(key) (string, error) {
		if f.loads.Load() <= keys {
			return "old", nil
		}
		<-release
		return "new", nil
	})
	for i := range keys {
		f.get(family, key{first: fmt.Sprint(i)})
	}
	rig.Eventually(t, "all values are stale", func() bool {
		return len(f.Redis.Keys(t.Context(), "*"+f.id+"*:fresh").Val()) == 0
	})
	for i := range keys {
		rig.Equal(t, "the value during the refresh", f.get(family, key{first: fmt.Sprint(i)}), "old")
	}
	rig.Eventually(t, "two values are being refreshed", func() bool { return f.loads.Load() == keys+2 })
	close(release)
	rig.Eventually(t, "the first value is refreshed", func() bool { return f.get(family, key{first: "0"}) == "new" })
}
