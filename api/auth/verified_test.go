package auth

import (
	"log/slog"
	"math"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// withCache runs a test with an empty cache, and with a simulated clock.
func withCache(t *testing.T, test func(*testing.T, *verifiedTokens)) {
	synctest.Test(t, func(t *testing.T) {
		cache := newVerifiedTokens(slog.New(slog.DiscardHandler))
		defer cache.close()
		test(t, cache)
	})
}

func nthID(n int) tokenID { return idOf(strconv.Itoa(n)) }

// tokenOfSize returns a token that never expires, and whose claims need the given number of bytes.
func tokenOfSize(bytes int) verifiedToken {
	return verifiedToken{caller: Caller{Buyer: strings.Repeat("b", bytes)}, expires: math.MaxInt64}
}

func TestEachTokenLeavesTheMemoryTenMinutesAfterItsCheckEvenIfItIsInUse(t *testing.T) {
	withCache(t, func(t *testing.T, cache *verifiedTokens) {
		time.Sleep(time.Second)
		cache.add(nthID(1), tokenOfSize(10))
		time.Sleep(5 * time.Minute)
		cache.add(nthID(2), tokenOfSize(10))
		time.Sleep(4*time.Minute + 50*time.Second)
		if _, found := cache.find(nthID(1), nil); !found {
			t.Error("the first token was forgotten too early")
		}
		time.Sleep(10 * time.Second)
		if kept := cache.byID.Keys(); len(kept) != 1 || kept[0] != nthID(2) {
			t.Errorf("the cache has the tokens %x, want only the second token", kept)
		}
	})
}

func TestATokenWithLargeClaimsIsNotRemembered(t *testing.T) {
	withCache(t, func(t *testing.T, cache *verifiedTokens) {
		for size, want := range map[int]bool{250: true, 251: false} {
			cache.add(nthID(size), tokenOfSize(size))
			if _, found := cache.find(nthID(size), nil); found != want {
				t.Errorf("a token with %d bytes of claims: found is %t, want %t", size, found, want)
			}
		}
	})
}

func liveMegabytes() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

func TestAStreamOfNewTokensStaysWithinTheCachesMemoryLimit(t *testing.T) {
	withCache(t, func(t *testing.T, cache *verifiedTokens) {
		const seconds, perSecond = 600, 1000
		before := liveMegabytes()
		for n := range seconds * perSecond {
			cache.add(nthID(n), tokenOfSize(maxVerifiedBytes))
			if n%perSecond == 0 {
				time.Sleep(time.Second)
			}
		}
		if used := liveMegabytes() - before; used > 60 {
			t.Errorf("the cache uses %.1f MB, want at most 60 MB", used)
		}
		if kept := cache.byID.Len(); kept != 100_000 {
			t.Errorf("the cache has %d tokens, want 100,000", kept)
		}
	})
}
