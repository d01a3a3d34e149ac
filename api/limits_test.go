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
		l.admit(strconv.Itoa(i))
	}
	if kept := len(l.current) + len(l.previous); kept > 2*maxTrackedBuyers {
		t.Errorf("the limiter tracks %d buyers", kept)
	}
}

func TestALongPollOverTheLimitReturnsImmediately(t *testing.T) {
	t.Parallel()
	d := &Door{longPolls: newLongPollSlots(3)} // d.store is nil, so the test panics if the poll tries to wait
	for range 3 {
		d.longPolls.take("")
	}
	d.longPoll("ann", &query.PolledOrder{Order: sale.Order{Status: sale.Queued}}, 2, time.Hour)
	if d.longPolls.free != 0 {
		t.Errorf("%d slots for long polls are free, want 0", d.longPolls.free)
	}
}

func TestTheRateLimiterRemembersChargedWorkUntilItIsPaidOff(t *testing.T) {
	t.Parallel()
	l := newRateLimiter(20)
	l.charge("ann", 200)
	for second := range 12 {
		if wait, mustWait := l.admit("ann"), second <= 8; (wait > 0) != mustWait {
			t.Errorf("after %d s, the buyer must wait for %v", second, wait)
		}
		l.start = l.start.Add(-time.Second - time.Millisecond)
	}
	l.start = l.start.Add(-time.Minute)
	l.admit("bob")
	if len(l.charged) > 0 {
		t.Errorf("the limiter still remembers %v", l.charged)
	}
}
