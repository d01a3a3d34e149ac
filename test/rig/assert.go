package rig

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Check stops the test if err is not nil.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must wraps a call that returns a value and an error, as in Must(os.ReadFile(name))(t). If the error is not nil, Must
// stops the test. Otherwise, Must returns the value.
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		Check(t, err)
		return value
	}
}

// Equal fails the test unless got equals want.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// Same is like [Equal], but compares with [reflect.DeepEqual], so it also works for slices and pointers.
func Same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// Contains fails the test unless text contains each of the parts.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q was not found in:\n%s", part, text)
		}
	}
}

// Eventually waits until the condition is true. Its timeout of one minute is long enough for a busy machine.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	Within(t, time.Minute, what, condition)
}

// Within waits until the condition is true, and stops the test if that takes longer than limit. Use it for time limits
// that Doorbuster guarantees.
func Within(t testing.TB, limit time.Duration, what string, condition func() bool) {
	t.Helper()
	pauses := backoff.ExponentialBackOff{
		InitialInterval: time.Millisecond,
		MaxInterval:     100 * time.Millisecond,
		Multiplier:      2,
	}
	start := time.Now()
	for !condition() {
		if time.Since(start) > limit {
			t.Fatalf("timed out after %v waiting until: %s", limit, what)
		}
		time.Sleep(pauses.NextBackOff())
	}
}

// MedianWithin calls the function "try" five times, and fails the test if the median duration exceeds limit. So a busy
// machine may delay one or two of the calls without failing the test.
func MedianWithin(t testing.TB, limit time.Duration, what string, try func()) {
	t.Helper()
	var times []time.Duration
	for range 5 {
		start := time.Now()
		try()
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	if times[2] > limit {
		t.Errorf("the median duration exceeded %v for %q; the durations were %v", limit, what, times)
	}
}

// AtOnce makes n concurrent calls, and returns their results.
func AtOnce[T any](n int, call func(i int) T) []T {
	results := make([]T, n)
	start := make(chan struct{})
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() {
			<-start
			results[i] = call(i)
		})
	}
	close(start)
	calls.Wait()
	return results
}

// Missing returns the values that are in wanted but not in others.
func Missing[T comparable](wanted, others []T) (missing []T) {
	present := make(map[T]bool, len(others))
	for _, value := range others {
		present[value] = true
	}
	for _, value := range wanted {
		if !present[value] {
			missing = append(missing, value)
		}
	}
	return missing
}
