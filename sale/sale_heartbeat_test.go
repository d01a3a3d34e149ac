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

func TestAnOutageSuspendsExpiryForItsLengthPlusTheGracePeriod(t *testing.T) {
	s := saleWithUnpaidOrders()
	for outage, want := range map[time.Duration]time.Duration{
		2 * time.Second:  0,
		10 * time.Second: 40 * time.Second,
		time.Hour:        90 * time.Second, // the longest suspension: payment window (60 s) + grace period (30 s)
	} {
		end := epoch().Add(outage)
		heartbeat := s.NextHeartbeat(sale.Heartbeat{At: epoch()}, end)
		for s.ExpirySuspended(heartbeat, heartbeat.At) {
			heartbeat = s.NextHeartbeat(heartbeat, heartbeat.At.Add(sale.HeartbeatInterval))
		}
		if suspended := heartbeat.At.Sub(end); suspended != want {
			t.Errorf("after an outage of %v, expiry was suspended for %v, want %v", outage, suspended, want)
		}
	}
}

func TestTimeWithoutUnpaidOrdersIsNotAnOutage(t *testing.T) {
	s := saleWithUnpaidOrders()
	now := epoch().Add(time.Second)
	heartbeat := s.NextHeartbeat(sale.Heartbeat{At: epoch().Add(-time.Hour)}, now)
	if s.ExpirySuspended(heartbeat, now) {
		t.Errorf("expiry is suspended until %v", heartbeat.SuspendedUntil)
	}
}

func TestSettingTheClockBackExpiresNoOrderEarly(t *testing.T) {
	s := saleWithUnpaidOrders()
	future := sale.Heartbeat{At: epoch().Add(time.Hour)}
	if overdue := s.LatestOverdue(future, epoch()); overdue.After(epoch()) {
		t.Errorf("orders with a future deadline of up to %v count as overdue", overdue)
	}
	if !s.ExpirySuspended(future, epoch().Add(time.Minute)) {
		t.Error("a minute without a heartbeat did not count as an outage")
	}
}

// The test generates random sequences of outages. No order may expire during an outage. After each outage, expiry must
// stay suspended long enough for buyers to pay.
func TestAnOutageAloneNeverMakesAnOrderOverdue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := saleWithUnpaidOrders()
		heartbeat := sale.Heartbeat{At: epoch()}
		var suspendedUntil time.Time
		for range rapid.IntRange(1, 40).Draw(t, "heartbeats") {
			gap := pick(t, "gap", time.Second/2, 2*time.Second, 2*time.Second, 4*time.Second, 5*time.Minute)
			now := heartbeat.At.Add(gap)
			if gap > 3*time.Second {
				if !s.ExpirySuspended(heartbeat, now) {
					t.Fatalf("orders expire %v into an outage", gap)
				}
				suspendedUntil = now.Add(min(gap, time.Minute) + 30*time.Second)
			}
			if s.LatestOverdue(heartbeat, now).After(heartbeat.At.Add(-30 * time.Second)) {
				t.Fatal("a deadline that ran out after the last heartbeat counts as overdue")
			}
			heartbeat = s.NextHeartbeat(heartbeat, now)
			if now.Before(suspendedUntil) && !s.ExpirySuspended(heartbeat, now) {
				t.Fatalf("expiry resumed %v too early after an outage", suspendedUntil.Sub(now))
			}
		}
	})
}
