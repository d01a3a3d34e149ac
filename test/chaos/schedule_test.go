package chaos_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"
)

// A schedule counts the injected faults, and decides when the test has injected enough faults.
type schedule struct {
	t     *testing.T
	start time.Time

	mu     sync.Mutex
	counts map[string]int
	total  int
}

// injectFaults injects faults from two goroutines at once, and returns a summary. One goroutine breaks the workers,
// MySQL and the webhook receiver. The other goroutine alternates between two kinds of rounds. One kind breaks only the
// doors and the task queue. The other kind also breaks Redis.
func (s *stack) injectFaults() string {
	plan := &schedule{t: s.t, start: time.Now(), counts: map[string]int{}}
	var groups sync.WaitGroup
	groups.Go(func() {
		r := rand.New(rand.NewPCG(*seed, 0))
		doorAndRedisFaults := s.doorFaults()
		maps.Copy(doorAndRedisFaults, s.redisFaults())
		for more := true; more; {
			s.whileRedisIsHealthy(func() { more = plan.runRound(r, s.doorFaults()) })
			more = more && plan.runRound(r, doorAndRedisFaults)
		}
	})
	groups.Go(func() {
		r := rand.New(rand.NewPCG(*seed, 1))
		for plan.runRound(r, s.workerAndMySQLFaults()) {
		}
	})
	groups.Wait()
	return fmt.Sprintf("%d faults in %v: %v", plan.total, time.Since(plan.start).Round(time.Second), plan.counts)
}

// runRound injects each of the given faults once, in random order. It returns false when the test should stop.
func (s *schedule) runRound(r *rand.Rand, group map[string]fault) bool {
	wait := func() {
		if r.IntN(12) == 0 {
			// Sometimes, make the fault last 6 to 7 s. In that time, MySQL disconnects idle clients. Also, a periodic
			// job (worker.Recovery) starts to record the orders in old receipts.
			sleepBetween(r, 6*time.Second, 7*time.Second)
		} else {
			sleepBetween(r, 100*time.Millisecond, time.Second)
		}
	}
	names := slices.Sorted(maps.Keys(group))
	r.Shuffle(len(names), func(a, b int) { names[a], names[b] = names[b], names[a] })
	for _, name := range names {
		sleepBetween(r, 500*time.Millisecond, 1500*time.Millisecond)
		if !s.admit(name) {
			return false
		}
		group[name](r, wait)
	}
	return true
}

// admit decides whether the next fault may be injected. If so, it counts and logs the fault, and returns true. If the
// test should stop, it returns false.
func (s *schedule) admit(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	elapsed := time.Since(s.start)
	enough := s.total >= *faults && elapsed > *minDuration
	if enough || s.t.Failed() {
		return false
	}
	s.counts[name]++
	s.total++
	s.t.Logf("%5.1fs fault %d: %s", elapsed.Seconds(), s.total, name)
	return true
}

func sleepBetween(r *rand.Rand, least, most time.Duration) {
	time.Sleep(least + time.Duration(r.Int64N(int64(most-least))))
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }
