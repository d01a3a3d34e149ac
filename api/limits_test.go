package api

import (
	"strconv"
	"testing"
	"time"

	"doorbuster/sale"
	"doorbuster/store/query"
)

// These tests call the code directly, because the limits are too high to reach quickly over HTTP.

func TestTheRateLimiterTracksABoundedNumberOfBuyers(t *testing.T) {
	t.Parallel()
	l := newRateLimiter(20)
	for i := range 2*maxTrackedBuyers + 10 {
		// The limiter replaces its map of buyers when the map is old or full. This test is only about a full map, so
		// reset the map's age before each request.
		l.rotatedAt = time.Since(l.start)
		l.allow(strconv.Itoa(i))
	}
	if kept := len(l.current) + len(l.previous); kept > 2*maxTrackedBuyers {
		t.Errorf("the limiter tracks %d buyers", kept)
	}
}

func TestALongPollOverTheLimitReturnsImmediately(t *testing.T) {
	t.Parallel()
	d := &Door{maxLongPolls: 3} // d.store is nil, so the test panics if the poll tries to wait
	d.longPolls.Store(3)
	d.longPoll(&query.PolledOrder{Order: sale.Order{Status: sale.Queued}}, 2, time.Hour)
	if d.longPolls.Load() != 3 {
		t.Errorf("%d long polls are in progress, want 3", d.longPolls.Load())
	}
}
