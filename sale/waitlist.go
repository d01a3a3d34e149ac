package sale

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"
)

// In a sale with a line, an order that cannot be served at once waits. It holds no units, and counts against its
// buyer's limits.

// Priority is how far forward an order stands in the line.
type Priority struct {
	Place  int64 // in the draw, or [NoPlace]
	Joined int64
}

// NoPlace stands behind every place.
const NoPlace = 9_999_999

// Compare puts the better priority first.
func (p Priority) Compare(other Priority) int {
	return cmp.Or(cmp.Compare(p.Place, other.Place), cmp.Compare(p.Joined, other.Joined))
}

// Before reports whether this priority is the better one.
func (p Priority) Before(other Priority) bool { return p.Compare(other) < 0 }

// Priority returns the order's. One that got its units at the gate stands where it would have joined.
func (o Order) Priority() Priority {
	return Priority{Place: cmp.Or(o.Place, NoPlace), Joined: cmp.Or(o.Joined, o.CreatedAt.UnixMicro())}
}

// PriorityAt returns that of an order which joins at that time.
func PriorityAt(t time.Time) Priority { return Priority{Place: NoPlace, Joined: t.UnixMicro()} }

// LastPriority is the priority of a late payment or a change, before which everyone who waits stands.
func LastPriority() Priority { return Priority{Place: NoPlace, Joined: math.MaxInt64} }

// Shape names what orders ask for, whatever the order of their lines and their prices.
type Shape string

// Shape returns that of the lines.
func (l Lines) Shape() Shape {
	if len(l) > 1 {
		l = slices.SortedFunc(slices.Values(l), func(a, b Line) int { return cmp.Compare(a.SKU, b.SKU) })
	}
	text := make([]byte, 0, 128)
	for _, line := range l {
		text = append(text, line.SKU...)
		text = append(text, 0)
		text = strconv.AppendInt(text, line.Quantity, 10)
		text = append(text, 0)
	}
	digest := sha256.Sum256(text)
	return Shape(base64.RawURLEncoding.EncodeToString(digest[:15]))
}

// Group is the waiting orders of one shape. If its first does not fit, none does, so whoever looks for the next
// to serve reads the groups and not the line.
type Group struct {
	Lines  Lines
	Orders int64
	First  Priority // none of its orders has a better one
}

// InGroup reports whether the order waits and may be served.
func (o Order) InGroup() bool { return o.Status == Waiting && !o.Blocked }

func (w *WorkingSet) countInGroup(o Order, sign int64) {
	if !o.InGroup() {
		return
	}
	shape := o.Lines.Shape()
	group := w.Groups[shape]
	if group == nil {
		group = &Group{Lines: o.Lines}
		w.Groups[shape] = group
	}
	if sign > 0 && (group.Orders == 0 || o.Priority().Before(group.First)) {
		group.First = o.Priority()
	}
	group.Orders += sign
}

// waitlistHasRoomFor reports whether an order with these lines may wait. Serving reads every group, so their number is
// bounded. A few units of one item always may, so that nobody can shut the others out by asking for odd things.
func (w *WorkingSet) waitlistHasRoomFor(lines Lines) bool {
	if len(lines) == 1 && lines[0].Quantity <= FewUnits {
		return true
	}
	return w.Groups[lines.Shape()] != nil || w.OtherGroups+len(w.Groups) < MaxGroups
}

// claimOverflow reports whether an order may join a full waiting list because it fits, and so is about to be
// served. Each free unit lets only one order of a batch in, which keeps the number of groups near its bound.
func (w *WorkingSet) claimOverflow(lines Lines) bool {
	if w.Sale.AwaitsSealing() || w.firstUnavailableSKU(lines, nil, w.overflow) != "" {
		return false
	}
	w.overflow.add(w.Stocks, lines, 1)
	return true
}

// joinWaitlist has a reservation wait.
func (w *WorkingSet) joinWaitlist(o Order) Result {
	o.Status = Waiting
	o.Joined = o.Priority().Joined
	o.Blocked = w.Blocked[o.Buyer]
	return w.put(Change{Kind: OrderWaiting, By: ByWorker, Order: o})
}

// mustWait reports whether a reservation waits even if its units are there. Tasks overtake each other, so one that
// joined at the gate may be recorded before the order that got those units.
func (w *WorkingSet) mustWait(o Order) bool {
	return w.Sale.WaitingList && (o.Joined != 0 || o.CreatedAt.Before(w.Sale.DrawAt))
}

// claims is units that those who wait could take now.
type claims struct{ byItem, byPool map[string]int64 }

// add claims the units of so many orders with these lines.
func (c *claims) add(s Stocks, lines Lines, orders int64) {
	if c.byItem == nil {
		*c = claims{byItem: map[string]int64{}, byPool: map[string]int64{}}
	}
	for _, line := range lines {
		c.byItem[line.SKU] += orders * line.Quantity
		for name := range s.Items[line.SKU].Pools.All() {
			c.byPool[name] += orders * line.Quantity
		}
	}
}

// claimsBefore returns the claims of those who stand before that priority. It takes each group that fits as a
// whole, and so may claim too much, but only until they have been served.
func (w *WorkingSet) claimsBefore(p Priority, wanted Lines) claims {
	isContested := func(line Line) bool { return w.Contested(w.Items[line.SKU]) }
	if p == (Priority{}) || !w.gateNow.Before(w.Sale.EndsAt) || !slices.ContainsFunc(wanted, isContested) {
		return claims{}
	}
	// A book has all the items of any group that shares an item or a pool with its batch.
	isUnread := func(line Line) bool { return w.Items[line.SKU] == nil }
	var c claims
	for _, group := range w.Groups {
		if group.Orders <= 0 || !group.First.Before(p) || slices.ContainsFunc(group.Lines, isUnread) {
			continue
		}
		if w.Fit(group.Lines) {
			c.add(w.Stocks, group.Lines, group.Orders)
		}
	}
	return c
}

// blockOnWaitlist takes a buyer's waiting orders out of their groups, or puts them back.
func (w *WorkingSet) blockOnWaitlist(buyer string, blocked bool) {
	w.Blocked[buyer] = blocked
	kind := WaitlistUnblocked
	if blocked {
		kind = WaitlistBlocked
	}
	for _, id := range slices.Sorted(maps.Keys(w.Orders)) {
		o := w.Orders[id]
		if o.Buyer == buyer && o.Status == Waiting && o.Blocked != blocked && w.Damaged[id] == nil {
			o.Blocked = blocked
			w.put(Change{Kind: kind, By: ByWorker, Order: o})
		}
	}
}

// FailWaiting fails an order that still waits when its sale has ended.
type FailWaiting struct{ ID OrderID }

func (c FailWaiting) needs(n *Needs) { n.Orders = append(n.Orders, c.ID) }

func (c FailWaiting) decide(w *WorkingSet) Result {
	o := w.Orders[c.ID]
	if o.Status != Waiting || !w.Sale.WaitlistHasEnded(w.gateNow) {
		return Result{Order: o, Repeat: true}
	}
	o.Status = Failed
	o.Reason = SaleEnded
	return w.put(Change{Kind: OrderFailed, By: ByWorker, Order: o})
}

// WaitlistHasEnded reports whether those who wait are to be sent away. A draw that fell due is still made first.
func (s Sale) WaitlistHasEnded(now time.Time) bool {
	return !now.Before(s.EndsAt) && !s.Restored && !s.AwaitsSealing()
}
