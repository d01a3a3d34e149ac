package sale

import "time"

// A sale has an outage while its buyers cannot pay or cannot see their orders. During an outage, it may be impossible
// to write anything to the database. So doors write heartbeats while the sale works, and a long gap between two
// heartbeats shows an outage.

const (
	// HeartbeatInterval is how often doors write a heartbeat for a sale that has unpaid orders.
	HeartbeatInterval = 500 * time.Millisecond
	// MaxHeartbeatGap is the longest gap between heartbeats that does not count as an outage. An interruption of up to
	// two seconds is allowed. The last heartbeat can be one interval before the interruption, and the next heartbeat
	// can be one interval after it. So two intervals are added.
	MaxHeartbeatGap = 2*time.Second + 2*HeartbeatInterval
)

// IsOutage reports whether a gap between two heartbeats is long enough to be an outage.
func IsOutage(gap time.Duration) bool { return gap.Abs() > MaxHeartbeatGap }

// Heartbeat is a sale's latest heartbeat. Its times are from the database's clock.
type Heartbeat struct {
	At             time.Time // when a door last confirmed that buyers could pay and see their orders
	SuspendedUntil time.Time // no order expires before this time, because of an earlier outage
}

// heartbeatGap returns how long the sale has been without a heartbeat. Time during which the sale had no unpaid orders
// does not count. If the clock was set back, the last heartbeat can be in the future. The gap is then the absolute
// difference between that heartbeat's time and now.
func (s Sale) heartbeatGap(last Heartbeat, now time.Time) time.Duration {
	return min(now.Sub(last.At).Abs(), now.Sub(s.UnpaidSince).Abs())
}

// NextHeartbeat returns the sale's new heartbeat. It is called when a door has just confirmed that buyers can pay and
// can see their orders.
//
// After an outage, NextHeartbeat suspends the expiry of unpaid orders. Payment providers retry their notifications with
// backoff, so payments made during the outage may be reported late. The length of the suspension is min(length of the
// outage, payment window) + grace period.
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

// LatestOverdue returns the latest payment deadline (pay_by) that counts as overdue. The result is the time of the last
// heartbeat minus the grace period. It is based on the heartbeat instead of the current time, because an outage may
// have prevented buyers from paying since that heartbeat.
func (s Sale) LatestOverdue(last Heartbeat, now time.Time) time.Time {
	if last.At.Before(now) {
		now = last.At
	}
	return now.Add(-seconds(s.PaymentGrace))
}

// SuspensionAfterRefusedPayment is called when the database has rejected a payment for the order. The sale's orders
// must then not expire for a while, and the result is the end of that suspension.
//
// The result is the zero time (no suspension) if the order's status is not Unpaid, or if its deadline passed more than
// an hour ago. Without the one-hour limit, one row that is always rejected could suspend expiry forever.
func (s Sale) SuspensionAfterRefusedPayment(o Order, now time.Time) time.Time {
	if o.Status != Unpaid || now.Sub(o.PayBy) > time.Hour {
		return time.Time{}
	}
	return now.Add(seconds(s.PaymentWindow + s.PaymentGrace))
}

func seconds(n int64) time.Duration { return time.Duration(n) * time.Second }
