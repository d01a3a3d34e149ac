package sale_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"doorbuster/sale"
)

func saleWithUnpaidOrders() sale.Sale {
	return sale.Sale{Settings: sale.Settings{PaymentWindow: 60, PaymentGrace: 30}, UnpaidSince: epoch()}
}

func TestAnOutageHoldsExpiryForAsLongAgain(t *testing.T) {
	s := saleWithUnpaidOrders()
	for outage, want := range map[time.Duration]time.Duration{
		2 * time.Second:  0,
		10 * time.Second: 40 * time.Second,
		time.Hour:        90 * time.Second, // at most one window, and the grace
	} {
		end := epoch().Add(outage)
		pulse := s.NextHeartbeat(sale.Heartbeat{At: epoch()}, end)
		for s.ExpirySuspended(pulse, pulse.At) {
			pulse = s.NextHeartbeat(pulse, pulse.At.Add(sale.HeartbeatInterval))
		}
		if held := pulse.At.Sub(end); held != want {
			t.Errorf("after %v: held for %v, want %v", outage, held, want)
		}
	}
}

func TestTheTimeInWhichNothingWasUnpaidIsNoOutage(t *testing.T) {
	s := saleWithUnpaidOrders()
	now := epoch().Add(time.Second)
	if pulse := s.NextHeartbeat(sale.Heartbeat{At: epoch().Add(-time.Hour)}, now); s.ExpirySuspended(pulse, now) {
		t.Errorf("expiry is held until %v", pulse.SuspendedUntil)
	}
}

func TestAClockThatIsPutBackExpiresNothingEarly(t *testing.T) {
	s := saleWithUnpaidOrders()
	future := sale.Heartbeat{At: epoch().Add(time.Hour)}
	if overdue := s.LatestOverdue(future, epoch()); overdue.After(epoch()) {
		t.Errorf("what is due by %v counts as overdue", overdue)
	}
	if !s.ExpirySuspended(future, epoch().Add(time.Minute)) {
		t.Error("a minute without a pulse is no outage")
	}
}

// Whatever the outages, what may expire has had a time after its deadline in which buyers could pay (P6).
func TestNoOrderIsOverdueThroughAnOutageAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := saleWithUnpaidOrders()
		pulse := sale.Heartbeat{At: epoch()}
		var owedUntil time.Time
		for range rapid.IntRange(1, 40).Draw(t, "pulses") {
			gap := pick(t, "gap", time.Second/2, 2*time.Second, 2*time.Second, 4*time.Second, 5*time.Minute)
			now := pulse.At.Add(gap)
			if gap > 3*time.Second {
				if !s.ExpirySuspended(pulse, now) {
					t.Fatalf("orders expire %v into an outage", gap)
				}
				owedUntil = now.Add(min(gap, time.Minute) + 30*time.Second)
			}
			if s.LatestOverdue(pulse, now).After(pulse.At.Add(-30 * time.Second)) {
				t.Fatal("a deadline has run out since the last pulse")
			}
			pulse = s.NextHeartbeat(pulse, now)
			if now.Before(owedUntil) && !s.ExpirySuspended(pulse, now) {
				t.Fatalf("orders expire %v before the notices have had their time", owedUntil.Sub(now))
			}
		}
	})
}
