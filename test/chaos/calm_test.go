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

// lateSlug names a sale of few units whose buyers pay too late. Each unit that comes back is then wanted by a late
// payment and by a new order at once.
const lateSlug = "tight"

// payLate buys, waits until the order has expired, and then pays. If that works, it gives the unit back.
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

// raceTheBacklog pauses the queue again and again, until enough late payments have met queued orders. The faults may
// have held expiry back for most of the other calm stretches.
func (s *stack) raceTheBacklog() {
	enough := s.clients.lateRefunds.Load() + 10
	rig.Within(s.t, 2*time.Minute, "late payments meet queued orders", func() bool {
		s.pauseQueue(nil, nil)
		return s.clients.lateRefunds.Load() >= enough
	})
}

type span struct{ from, to time.Time }

func (s span) contains(t time.Time) bool { return t.After(s.from) && t.Before(s.to) }

// whileRedisIsHealthy runs faults that leave Redis alone. Redis has an append-only file meanwhile, so doors go on
// accepting orders while MySQL is away.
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

	// Until they are recorded, orders that were accepted without a receipt need Redis's file.
	rig.Check(t, client.ConfigSet(t.Context(), "appendonly", "no").Err())
	time.Sleep(time.Second) // in which the last of them reach their clients
	s.awaitRecorded(s.clients.takeNewlyAccepted())
}

// awaitRedisFaultsOver waits until every request from the time of the faults has been answered, the ledger has every
// order from that time, and the gates have the journal.
func (s *stack) awaitRedisFaultsOver() {
	time.Sleep(timing.Request)
	over := time.Now().UnixMilli()
	rig.Within(s.t, 2*time.Minute, "the receipts from that time are recorded", func() bool {
		var left int
		const query = `SELECT COUNT(*) FROM receipts WHERE written_ms < ? AND slug <> 'stuck'`
		return s.stores.DB.GetContext(s.t.Context(), &left, query, over) == nil && left == 0
	})
	rig.Within(s.t, 2*time.Minute, "the gates are up to date", func() bool {
		return strings.Contains(s.doors[0].Admin.Get("/metrics").Body, "\ndoorbuster_gate_lag_entries 0\n")
	})
}

// checkAcceptedOrders checks P9: while Redis has had no fault, no order that got its units at the gate was refused them
// by the ledger. It returns a summary.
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
			if o.Reason == sale.SoldOut || o.Reason == sale.LimitReached {
				s.t.Errorf("P9: %+v was accepted and then failed, though Redis had no fault", o)
			}
		}
	}
	if accepted < 100 || latePayments < 5 || changes == 0 || s.clients.cuts == 0 {
		s.t.Errorf("too little happened while Redis was calm to show P9")
	}
	const result = "%d orders kept their units beside %d late payments that were due back, %d changes and %d stock cuts"
	return fmt.Sprintf(result, accepted, latePayments, changes, s.clients.cuts)
}
