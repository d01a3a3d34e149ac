package sale

import "time"

// A sale has an outage while its buyers cannot pay or cannot see their orders. During an outage, it may be impossible
// to write anything to the database. So doors write heartbeats while the sale works, and a long gap between two
// heartbeats shows an outage.

const (
	// HeartbeatInterval is how often doors write a heartbeat for a sale that has unpaid orders.
	HeartbeatInterval = 500 * time.Millisecond
	// MaxHeartbeatGap is the longest gap between heartbeats that does not count as an outage. The value is a tolerated
	// interruption of two seconds, plus one heartbeat interval on each side of the interruption.
	MaxHeartbeatGap = 2*time.Second + 2*HeartbeatInterval
)

// IsOutage reports whether a gap between two heartbeats is long enough to be an outage.
func IsOutage(gap time.Duration) bool { return gap.Abs() > MaxHeartbeatGap }

// Heartbeat is a sale's latest heartbeat. Its times are from the database's clock.
type Heartbeat struct {
	At             time.Time // when a door last confirmed that buyers could pay and see their orders
	SuspendedUntil time.Time // no order expires before this time, because of an earlier outage
}

// heartbeatGap returns how long the sale has been without a heartbeat. Time without unpaid orders does not count. If
// the clock was set back, the last heartbeat can be in the future, and the time from now until that heartbeat then
// counts as the gap.
func (s Sale) heartbeatGap(last Heartbeat, now time.Time) time.Duration {
	return min(now.Sub(last.At).Abs(), now.Sub(s.UnpaidSince).Abs())
}

// NextHeartbeat returns the new heartbeat for a sale that a door has just found healthy.
//
// After an outage, NextHeartbeat suspends the expiry of unpaid orders. Payment providers retry their notifications with
// backoff, so payments made during the outage may be reported late. The suspension lasts as long as the outage (but at
// most one payment window), plus the grace period.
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

// LatestOverdue returns a time such that an unpaid order is overdue if its pay_by is at or before that time. The result
// is the time of the last heartbeat minus the grace period. The current time is not used, because an outage may have
// just begun.
func (s Sale) LatestOverdue(last Heartbeat, now time.Time) time.Time {
	if last.At.Before(now) {
		now = last.At
	}
	return now.Add(-seconds(s.PaymentGrace))
}

// SuspensionAfterRefusedPayment returns the time until which expiry is suspended after the database has rejected a
// payment for the order. It returns the zero time unless the order is unpaid and at most an hour overdue. That limit
// prevents one bad row from suspending the sale's expiry forever.
func (s Sale) SuspensionAfterRefusedPayment(o Order, now time.Time) time.Time {
	if o.Status != Unpaid || now.Sub(o.PayBy) > time.Hour {
		return time.Time{}
	}
	return now.Add(seconds(s.PaymentWindow + s.PaymentGrace))
}

func seconds(n int64) time.Duration { return time.Duration(n) * time.Second }
