package periodic_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"doorbuster/internal/periodic"
)

func TestAJobRunsAtEachIntervalAndWhenWokenAndLogsItsFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var runs []time.Duration
		var log strings.Builder
		wake := make(chan struct{})
		job := periodic.Job{Interval: 2 * time.Second, Wake: wake, Warning: "it failed"}
		job.Run = func(context.Context) error {
			runs = append(runs, time.Since(start))
			return errors.New("broken")
		}
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		time.AfterFunc(3*time.Second, func() { wake <- struct{}{} })
		job.Repeat(ctx, slog.New(slog.NewTextHandler(&log, nil)))

		if want := []time.Duration{2 * time.Second, 3 * time.Second, 4 * time.Second}; !slices.Equal(runs, want) {
			t.Errorf("the job ran after %v, want %v", runs, want)
		}
		if n := strings.Count(log.String(), `msg="it failed" error=broken`); n != 3 {
			t.Errorf("the log has %d failures, want 3", n)
		}
	})
}
