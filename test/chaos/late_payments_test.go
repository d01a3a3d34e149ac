package chaos_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"doorbuster/internal/timing"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

// lateSlug is the slug of a sale with few units. Its buyers pay after their orders have expired. An expired order's
// unit is free again, so the late payment competes with new orders for that unit.
const lateSlug = "tight"

// payLate places an order, waits until the order has expired, and then pays. Finally, payLate cancels the order, so
// that the unit can be sold again.
func (c *crowd) payLate(r *rand.Rand) {
	buyer := fmt.Sprint("late-", c.requests.Add(1)/8)
	o, accepted := c.order(lateSlug, fmt.Sprint(c.requests.Add(1)), wire.NewOrder{Buyer: &buyer, SKU: "shoe"})
	if !accepted {
		return
	}
	for start := time.Now(); o.Status.Holds() && time.Since(start) < 10*time.Second; {
		time.Sleep(200 * time.Millisecond)
		if polled, known := c.followUp(func(door *rig.Shop) rig.Reply { return door.Poll(o.ID) }); known {
			o = polled
		}
	}
	sleepBetween(r, 0, time.Second)
	c.pay(o.ID, "first")
	c.followUp(func(door *rig.Shop) rig.Reply { return door.Act(o.ID, "cancel", `{"even_if_confirmed": true}`) })
}

// raceTheBacklog makes late payments (payments for expired orders) compete with queued orders for the same units. It
// pauses the task queue, so that new orders are still queued when the late payments arrive. A late payment that gets no
// units has the status "refund_due". The pauses repeat until there are ten more such payments.
//
// The rest of the test may produce too few late payments. It causes random outages, and orders do not expire during an
// outage.
func (s *stack) raceTheBacklog() {
	enough := s.clients.lateRefunds.Load() + 10
	rig.Within(s.t, 2*time.Minute, "late payments compete with queued orders", func() bool {
		s.pauseQueue(nil, nil)
		return s.clients.lateRefunds.Load() >= enough || s.t.Failed() // the buyers stop after a failure
	})
}

type span struct{ from, to time.Time }

func (s span) contains(t time.Time) bool { return t.After(s.from) && t.Before(s.to) }

// whileRedisIsHealthy calls the function "faults", which must not affect Redis. The start and end times of the call are
// saved in s.healthyRedis. During the call, Redis writes every change to its append-only file. Because orders are then
// safe on disk, doors keep accepting orders while MySQL is unreachable.
func (s *stack) whileRedisIsHealthy(faults func()) {
	t, client := s.t, s.redis.Client
	rig.Check(t, client.ConfigSet(t.Context(), "appendfsync", "always").Err())
	rig.Check(t, client.ConfigSet(t.Context(), "appendonly", "yes").Err())
	if len(s.healthyRedis) > 0 {
		s.awaitRedisFaultsOver()
	}
	period := span{from: time.Now()}
	faults()
	period.to = time.Now()
	s.healthyRedis = append(s.healthyRedis, period)

	// The faults that come next may destroy Redis's data. An accepted order that has no receipt exists only in Redis,
	// and would be lost. So before returning, wait until all accepted orders are recorded.
	rig.Check(t, client.ConfigSet(t.Context(), "appendonly", "no").Err())
	time.Sleep(time.Second) // let the last responses reach their clients
	s.awaitRecorded(s.clients.takeNewlyAccepted())
}

// awaitRedisFaultsOver waits until earlier Redis faults have no more effect. It waits for three things: all requests
// sent during the faults are answered, the orders from those requests are recorded, and the gates have applied every
// journal entry.
func (s *stack) awaitRedisFaultsOver() {
	time.Sleep(timing.Request)
	over := time.Now().UnixMilli()
	rig.Within(s.t, 2*time.Minute, "the receipts from the time of the Redis faults are recorded", func() bool {
		var left int
		const query = `SELECT COUNT(*) FROM receipts WHERE written_ms < ? AND slug <> 'stuck'`
		return s.stores.DB.GetContext(s.t.Context(), &left, query, over) == nil && left == 0
	})
	rig.Within(s.t, 2*time.Minute, "the gates are up to date", func() bool {
		return strings.Contains(s.doors[0].Admin.Get("/metrics").Body, "\ndoorbuster_gate_lag_entries 0\n")
	})
}

// checkAcceptedOrders checks the orders that were accepted while Redis had no fault. None of these orders may later
// fail with the reason "sold_out" or "limit_reached". checkAcceptedOrders returns a summary.
func (s *stack) checkAcceptedOrders() string {
	var accepted, latePayments, changes int
	for _, e := range s.receiver.Events() {
		o, at := e.Order, rig.Time(s.t, e.At)
		i := slices.IndexFunc(s.healthyRedis, func(period span) bool { return period.contains(at) })
		switch {
		case i < 0:
		case e.Type == sale.OrderChanged:
			changes++
		case e.Type == sale.PaymentRefundDue && o.Payments[len(o.Payments)-1].Reason == "late":
			latePayments++
		case o.Version == firstEventVersion && s.healthyRedis[i].contains(rig.Time(s.t, o.CreatedAt)):
			accepted++
			// Only the ledger sees a whole series, so the limit of a series may stop an accepted order.
			if o.Reason == sale.SoldOut || o.Reason == sale.LimitReached && !strings.HasPrefix(o.Sale, seriesPrefix) {
				s.t.Errorf("%+v was accepted and then failed, although Redis had no fault", o)
			}
		}
	}
	if accepted < 100 || latePayments < 5 || changes == 0 || s.clients.cuts == 0 {
		s.t.Errorf("too little happened while Redis was healthy to prove that accepted orders keep their units")
	}
	const result = "%d orders kept their units during %d refused late payments, %d order changes and %d stock cuts"
	return fmt.Sprintf(result, accepted, latePayments, changes, s.clients.cuts)
}
