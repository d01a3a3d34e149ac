package worker

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"
)

func TestUnfinishedWorkContinuesAtOnceButFailedWorkWaitsForTheNextSearch(t *testing.T) {
	t.Parallel()
	for _, last := range []error{nil, errors.New("the receiver is down")} {
		results := []error{errMoreWork, errMoreWork, last, nil}
		turns := 0
		queues := newSaleQueues(t.Context(), "test", time.Minute, slog.New(slog.DiscardHandler))
		queues.start(SaleWork{Sale: "kicks", Run: func(context.Context) error {
			turns++
			return results[turns-1]
		}})
		queues.running.Wait()
		if turns != 3 {
			t.Errorf("work whose third turn returned %v had %d turns, want 3", last, turns)
		}
	}
}
