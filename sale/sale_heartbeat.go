package sale

import "time"

// A sale has an outage while its buyers cannot pay or cannot see their orders. Nothing can be written down
// during one, so doors write down the opposite, a pulse, and an outage is the gap between two.

const (
	// HeartbeatInterval is how often doors take the pulse of a sale that has unpaid orders.
	HeartbeatInterval = 500 * time.Millisecond
	// MaxHeartbeatGap is the longest gap that is no outage: two seconds, and the wait for a pulse on either side.
	MaxHeartbeatGap = 2*time.Second + 2*HeartbeatInterval
)

// IsOutage reports whether a gap between two heartbeats is long enough to be an outage.
func IsOutage(gap time.Duration) bool { return gap.Abs() > MaxHeartbeatGap }

// Heartbeat is what is known of a sale's outages. Its times are the database's.
type Heartbeat struct {
	At             time.Time // when a door last found that buyers could pay, and see their orders
	SuspendedUntil time.Time // nothing expires before it, because of an outage that is over
}

// heartbeatGap returns for how long the sale has had no pulse. The time in which no order was unpaid does not count.
// A pulse from the future, after the clock has been put back, is as good as none.
func (s Sale) heartbeatGap(last Heartbeat, now time.Time) time.Duration {
	return min(now.Sub(last.At).Abs(), now.Sub(s.UnpaidSince).Abs())
}

// NextHeartbeat returns the pulse of a sale that a door has just found in order. Payment providers back off, so
// after an outage they get as long again, at most one payment window, and the grace on top.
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

// ExpirySuspended reports whether an outage, now or a while ago, keeps the sale's orders from expiring.
func (s Sale) ExpirySuspended(last Heartbeat, now time.Time) bool {
	return IsOutage(s.heartbeatGap(last, now)) || last.At.Before(last.SuspendedUntil)
}

// LatestOverdue returns the latest pay_by that has run out, with its grace. It goes by the pulse and not by
// the time, since an outage may have just begun.
func (s Sale) LatestOverdue(last Heartbeat, now time.Time) time.Time {
	if last.At.Before(now) {
		now = last.At
	}
	return now.Add(-seconds(s.PaymentGrace))
}

// SuspensionAfterRefusedPayment returns until when nothing should expire, since the database has just refused a payment for
// the order. It is zero for an order that is long overdue, so that one bad row cannot hold a sale for ever.
func (s Sale) SuspensionAfterRefusedPayment(o Order, now time.Time) time.Time {
	if o.Status != Unpaid || now.Sub(o.PayBy) > time.Hour {
		return time.Time{}
	}
	return now.Add(seconds(s.PaymentWindow + s.PaymentGrace))
}

func seconds(n int64) time.Duration { return time.Duration(n) * time.Second }
