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

// Check ends the test if there is an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must takes a call's two results, and gives a test the value or ends it.
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		Check(t, err)
		return value
	}
}

// Equal fails the test unless the two are equal.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// Same is [Equal] for values that have lists or pointers in them.
func Same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// Contains fails the test unless the text has each of the parts in it.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// Eventually waits for a condition, for longer than a busy machine needs.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	Within(t, time.Minute, what, condition)
}

// Within waits for a condition that the product promises within that time.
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
			t.Fatalf("not within %v: %s", limit, what)
		}
		time.Sleep(pauses.NextBackOff())
	}
}

// Usually fails the test unless most of five tries take less than a time that the product promises. One or two
// may be held up by a busy machine.
func Usually(t testing.TB, limit time.Duration, what string, try func()) {
	t.Helper()
	var times []time.Duration
	for range 5 {
		start := time.Now()
		try()
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	if times[2] > limit {
		t.Errorf("not within %v: %s, which took %v", limit, what, times)
	}
}

// AtOnce makes n calls at the same time, and returns their results.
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

// Missing returns those of the wanted values that are not among the others.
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
