package api

import (
	"strconv"
	"testing"
	"time"

	"doorbuster/sale"
	"doorbuster/store/query"
)

// These bounds are too large to reach through HTTP in a quick test.

func TestRatesKeepABoundedNumberOfBuyers(t *testing.T) {
	t.Parallel()
	r := newRates(20)
	for i := range 2*maxRated + 10 {
		r.born = time.Since(r.start) // as if they all came in one moment
		r.allow(strconv.Itoa(i))
	}
	if kept := len(r.young) + len(r.old); kept > 2*maxRated {
		t.Errorf("it keeps %d", kept)
	}
}

func TestAPollPastTheBoundIsNotHeld(t *testing.T) {
	t.Parallel()
	d := &Door{maxLongPolls: 3} // with no store, a poll that was held would panic
	d.longPolls.Store(3)
	d.await(&query.PolledOrder{Order: sale.Order{Status: sale.Queued}}, 2, time.Hour)
	if d.longPolls.Load() != 3 {
		t.Errorf("%d are held", d.longPolls.Load())
	}
}
