package api

import (
	"strconv"
	"testing"
	"time"

	"doorbuster/sale"
	"doorbuster/store/query"
)

// These bounds are too large to reach through HTTP in a quick test.

func TestTheRateLimiterTracksABoundedNumberOfBuyers(t *testing.T) {
	t.Parallel()
	l := newRateLimiter(20)
	for i := range 2*maxTrackedBuyers + 10 {
		l.rotatedAt = time.Since(l.start) // as if they all came in one moment
		l.allow(strconv.Itoa(i))
	}
	if kept := len(l.current) + len(l.previous); kept > 2*maxTrackedBuyers {
		t.Errorf("it keeps %d", kept)
	}
}

func TestALongPollOverTheLimitReturnsImmediately(t *testing.T) {
	t.Parallel()
	d := &Door{maxLongPolls: 3} // with no store, a poll that was held would panic
	d.longPolls.Store(3)
	d.longPoll(&query.PolledOrder{Order: sale.Order{Status: sale.Queued}}, 2, time.Hour)
	if d.longPolls.Load() != 3 {
		t.Errorf("%d are held", d.longPolls.Load())
	}
}
