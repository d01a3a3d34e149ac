package sale

import "time"

// A sale has an outage while its buyers cannot pay or cannot see their orders. An outage cannot be saved when it
// happens, because the database may be unreachable. Instead, doors write heartbeats while there is no outage. A long
// gap between two heartbeats then shows that there was an outage.

const (
	// HeartbeatInterval is how often doors write a heartbeat for a sale that has unpaid orders.
	HeartbeatInterval = 500 * time.Millisecond
	// MaxHeartbeatGap is the longest gap between heartbeats that does not count as an outage. It allows an interruption
	// of two seconds. It also includes one HeartbeatInterval before the interruption and one after the interruption,
	// because the nearest heartbeat on each side can be that far away.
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
// does not count. The result is never negative, even if the clock was set back and the last heartbeat is in the future.
func (s Sale) heartbeatGap(last Heartbeat, now time.Time) time.Duration {
	return min(now.Sub(last.At).Abs(), now.Sub(s.UnpaidSince).Abs())
}

// NextHeartbeat returns the sale's new heartbeat. It is called when a door has just confirmed that buyers can pay and
// can see their orders.
//
// After an outage, NextHeartbeat suspends the expiry of unpaid orders. The reason is that payments made during the
// outage may be reported late, because payment providers retry their notifications with backoff. The suspension lasts
// for min(length of the outage, payment window) + grace period.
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

// LatestOverdue returns the time of the last heartbeat minus the grace period. An order is overdue if its payment
// deadline (pay_by) is at or before the result. The current time is not used, because an outage may have prevented
// buyers from paying since the last heartbeat.
func (s Sale) LatestOverdue(last Heartbeat, now time.Time) time.Time {
	if last.At.Before(now) {
		now = last.At
	}
	return now.Add(-seconds(s.PaymentGrace))
}

// SuspensionAfterRefusedPayment is called when the database has rejected a payment for the order. It returns a time
// until which none of the sale's orders may expire.
//
// The result is the zero time (no suspension) if the order's status is not Unpaid, or if the order's deadline passed
// more than an hour ago. Without the one-hour limit, a payment that is always rejected could suspend expiry forever.
func (s Sale) SuspensionAfterRefusedPayment(o Order, now time.Time) time.Time {
	if o.Status != Unpaid || now.Sub(o.PayBy) > time.Hour {
		return time.Time{}
	}
	return now.Add(seconds(s.PaymentWindow + s.PaymentGrace))
}

func seconds(n int64) time.Duration { return time.Duration(n) * time.Second }
