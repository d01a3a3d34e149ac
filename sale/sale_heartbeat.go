package sale

import "time"

// A sale has an outage while its buyers cannot pay or cannot see their orders. Doors cannot report an outage to the
// database, because the database itself may be unreachable. Instead, doors regularly write a heartbeat to the database
// while everything works. A long gap between two heartbeats then shows that there was an outage.

const (
	// HeartbeatInterval is how often doors write a heartbeat for a sale that has unpaid orders.
	HeartbeatInterval = 500 * time.Millisecond
	// MaxHeartbeatGap is the longest gap between heartbeats that does not count as an outage. An interruption of two
	// seconds is tolerated. The last heartbeat can be one HeartbeatInterval before the interruption starts, and the
	// next heartbeat can be one HeartbeatInterval after the interruption ends. So two intervals are added.
	MaxHeartbeatGap = 2*time.Second + 2*HeartbeatInterval
)

// IsOutage reports whether a gap between two heartbeats is long enough to be an outage.
func IsOutage(gap time.Duration) bool { return gap.Abs() > MaxHeartbeatGap }

// Heartbeat is a sale's latest heartbeat. Its times are from the database's clock.
type Heartbeat struct {
	At             time.Time // when a door last confirmed that buyers could pay and see their orders
	SuspendedUntil time.Time // no order expires before this time, because of an earlier outage
}

// heartbeatGap returns the time since the sale's last heartbeat. A heartbeat is a timestamp that doors write regularly
// while buyers can pay. Time during which the sale had no unpaid orders does not count. The result is never negative,
// even if the clock was set back and the last heartbeat is in the future.
func (s Sale) heartbeatGap(last Heartbeat, now time.Time) time.Duration {
	return min(now.Sub(last.At).Abs(), now.Sub(s.UnpaidSince).Abs())
}

// NextHeartbeat returns the sale's new heartbeat. It is called when a door has just confirmed that buyers can pay and
// can see their orders.
//
// A payment that was made during an outage may be reported late, because payment providers retry their notifications
// with backoff. To give these reports time to arrive, NextHeartbeat suspends the expiry of unpaid orders after an
// outage. The suspension lasts for min(length of the outage, payment window) + grace period.
func (s Sale) NextHeartbeat(last Heartbeat, now time.Time) Heartbeat {
	next := Heartbeat{At: now, SuspendedUntil: last.SuspendedUntil}
	outage := s.heartbeatGap(last, now)
	if !IsOutage(outage) {
		return next
	}
	suspendedUntil := now.Add(min(outage, seconds(s.PaymentWindow)) + seconds(s.PaymentGrace))
	if suspendedUntil.After(next.SuspendedUntil) {
		next.SuspendedUntil = suspendedUntil
	}
	return next
}

// ExpirySuspended reports whether a current or recent outage prevents the sale's orders from expiring.
func (s Sale) ExpirySuspended(last Heartbeat, now time.Time) bool {
	return IsOutage(s.heartbeatGap(last, now)) || last.At.Before(last.SuspendedUntil)
}

// LatestOverdue returns a cutoff time. An order is overdue if its payment deadline (pay_by) is at or before the cutoff.
// The cutoff is the time of the last heartbeat minus the grace period. The last heartbeat is used instead of the
// current time, because an outage may have prevented buyers from paying since that heartbeat.
func (s Sale) LatestOverdue(last Heartbeat, now time.Time) time.Time {
	if last.At.Before(now) {
		now = last.At
	}
	return now.Add(-seconds(s.PaymentGrace))
}

// SuspensionAfterRefusedPayment is called when the database has refused to store a payment for the order. The order
// then still looks unpaid, and could expire although the buyer has paid. To prevent this, expiry is suspended for the
// whole sale until the returned time.
//
// The result is the zero time (no suspension) if the order's status is not Unpaid, or if its deadline passed more than
// an hour ago. Each refusal extends the suspension. So without the one-hour limit, a payment that is retried and
// refused again and again could suspend expiry forever.
func (s Sale) SuspensionAfterRefusedPayment(o Order, now time.Time) time.Time {
	if o.Status != Unpaid || now.Sub(o.PayBy) > time.Hour {
		return time.Time{}
	}
	return now.Add(seconds(s.PaymentWindow + s.PaymentGrace))
}

func seconds(n int64) time.Duration { return time.Duration(n) * time.Second }
