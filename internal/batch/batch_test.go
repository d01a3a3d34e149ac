package batch_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"doorbuster/internal/batch"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// doubler returns a batcher that doubles its inputs. Each batch takes one second, and appends the number of its inputs
// to the slice "sizes".
func doubler(limits batch.Limits, sizes *[]int) *batch.Batcher[int, int] {
	return batch.New(limits, func(ctx context.Context, _ string, inputs []int) ([]int, error) {
		*sizes = append(*sizes, len(inputs))
		time.Sleep(time.Second)
		outputs := make([]int, len(inputs))
		for i, n := range inputs {
			outputs[i] = 2 * n
		}
		return outputs, ctx.Err()
	})
}

func TestTheFirstCallRunsAtOnceAndLaterCallsShareLimitedBatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sizes []int
		b := doubler(batch.Limits{Size: 4, Waiting: 3, Timeout: time.Minute}, &sizes)
		var calls sync.WaitGroup
		for n := range 11 {
			calls.Go(func() {
				if got, err := b.One(t.Context(), "sale", n); got != 2*n || err != nil {
					t.Errorf("call %d got %d, %v", n, got, err)
				}
			})
			synctest.Wait()
		}
		if _, err := b.Do(t.Context(), "sale", 1, 2, 3); !errors.Is(err, batch.ErrFull) {
			t.Errorf("with a full queue: got %v, want ErrFull", err)
		}
		calls.Wait()
		b.Wait()
		if want := []int{1, 4, 4, 2}; !slices.Equal(sizes, want) {
			t.Errorf("got batches of %v, want %v", sizes, want)
		}
	})
}

func TestHeavyInputsFillABatchSooner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sizes []int
		b := doubler(batch.Limits{Size: 10, Waiting: 9, Timeout: time.Minute}, &sizes)
		b.Weigh = func(n int) int { return n }
		var calls sync.WaitGroup
		for _, n := range []int{1, 5, 5, 11, 1, 1, 8, 1} {
			calls.Go(func() {
				if got, err := b.One(t.Context(), "sale", n); got != 2*n || err != nil {
					t.Errorf("call %d got %d, %v", n, got, err)
				}
			})
			synctest.Wait()
		}
		calls.Wait()
		b.Wait()
		if want := []int{1, 2, 1, 3, 1}; !slices.Equal(sizes, want) {
			t.Errorf("got batches of %v, want %v", sizes, want)
		}
	})
}

func TestACancelledCallerDoesNotAffectOtherCallers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sizes []int
		b := doubler(batch.Limits{Size: 4, Waiting: 3, Timeout: time.Minute}, &sizes)
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		for range 2 {
			if _, err := b.One(cancelled, "sale", 1); !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
			synctest.Wait()
		}
		if got, err := b.One(t.Context(), "sale", 21); got != 42 || err != nil {
			t.Errorf("got %d, %v", got, err)
		}
		if want := []int{1, 2}; !slices.Equal(sizes, want) {
			t.Errorf("got batches of %v, want %v", sizes, want)
		}
	})
}

func TestABatchHasItsOwnDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := doubler(batch.Limits{Size: 4, Waiting: 3, Timeout: time.Millisecond}, new([]int))
		if _, err := b.One(t.Context(), "sale", 1); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAStuckKeyDelaysOtherKeysOnlyBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sleep := func(_ context.Context, _ string, takes []time.Duration) ([]struct{}, error) {
			time.Sleep(takes[0])
			return make([]struct{}, len(takes)), nil
		}
		b := batch.New(batch.Limits{Size: 4, Waiting: 3, Running: 1, Timeout: time.Hour}, sleep)
		go func() { _, _ = b.One(t.Context(), "stuck", time.Minute) }()
		synctest.Wait()
		start := time.Now()
		_, err := b.One(t.Context(), "other", 0)
		waited := time.Since(start)
		if err != nil || waited != 250*time.Millisecond {
			t.Errorf("got %v after %v", err, waited)
		}
		b.Wait()
	})
}

func TestTheIntervalDelaysOnlyAfterABatchThatHadRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sizes []int
		b := doubler(batch.Limits{Size: 10, Waiting: 9, Timeout: time.Hour}, &sizes)
		b.Weigh = func(n int) int { return n }
		b.Interval = func([]int) time.Duration { return time.Minute }
		start := time.Now()
		var last batch.Call[int, int]
		for range 4 {
			last = b.Start("sale", 6) // two such inputs do not fit into one batch
			synctest.Wait()
		}
		// The first batch was alone, so the interval follows it. Each of the other three batches takes one second.
		if _, err := last.Wait(t.Context()); err != nil || time.Since(start) != time.Minute+3*time.Second {
			t.Errorf("the batches took %v and returned %v, want 1m3s and no error", time.Since(start), err)
		}
		b.Wait()
	})
}
