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

// In a sale with a waiting list, an order that cannot get units immediately becomes a waiting order. A waiting order
// holds no units, but counts against the buyer's limits.

// Priority is an order's sort key on the waiting list. Orders with a lower Place get units first. Orders with the same
// Place are sorted by Joined.
type Priority struct {
	Place  int64 // the order's rank in the draw's result, or [NoPlace]
	Joined int64
}

// NoPlace is used for an order that has no rank in a draw's result. It sorts after every real rank.
const NoPlace = 9_999_999

// Compare returns a negative number if p sorts before other on the waiting list. It returns a positive number if p
// sorts after other, and 0 if the two priorities are equal.
func (p Priority) Compare(other Priority) int {
	return cmp.Or(cmp.Compare(p.Place, other.Place), cmp.Compare(p.Joined, other.Joined))
}

// Before reports whether p sorts before other on the waiting list.
func (p Priority) Before(other Priority) bool { return p.Compare(other) < 0 }

// Priority returns the order's sort key on the waiting list. If the order never joined the waiting list, its creation
// time is used as the time of joining.
func (o Order) Priority() Priority {
	return Priority{Place: cmp.Or(o.Place, NoPlace), Joined: cmp.Or(o.Joined, o.CreatedAt.UnixMicro())}
}

// PriorityAt returns the priority of an order that joins the waiting list at time t and has no rank in a draw.
func PriorityAt(t time.Time) Priority { return Priority{Place: NoPlace, Joined: t.UnixMicro()} }

// LastPriority returns a priority that sorts after every waiting order. Late payments and order changes use this
// priority when they need units, so waiting orders get units first.
func LastPriority() Priority { return Priority{Place: NoPlace, Joined: math.MaxInt64} }

// Outlook tells the buyer of a waiting order how likely the order is to get its units. The Outlook of any other order
// is empty.
type Outlook struct {
	// Ahead is the number of waiting orders that are ahead of this order and want one of the same items or pools. It is
	// nil if the sale's draw has not ranked the order yet.
	Ahead *int64
	// ExceedsStock is true if the order wants more units than the whole stock of an item or a pool.
	ExceedsStock bool
}

// Shape is a hash of an order's SKUs and quantities. The prices and the sequence of the order's lines do not affect the
// hash.
type Shape string

// Shape returns a key that is equal for all orders with the same SKUs and quantities.
func (l Lines) Shape() Shape {
	if len(l) > 1 {
		l = l.sortedBySKU()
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

// Group summarises the waiting orders that ask for the same SKUs and quantities. If there are too few units for one
// order of a group, there are too few for every order of that group. So [Serve] can find the next order by checking
// each group, without reading the whole waiting list.
type Group struct {
	Lines  Lines // the SKUs and quantities; the orders of a group may have different prices
	Orders int64
	First  Priority // a lower bound: no order in the group sorts before this priority
}

func (l Lines) sortedBySKU() Lines {
	return slices.SortedFunc(slices.Values(l), func(a, b Line) int { return cmp.Compare(a.SKU, b.SKU) })
}

// withoutPrices returns a copy of the lines that is equal for all orders with the same [Shape].
func (l Lines) withoutPrices() Lines {
	sorted := l.sortedBySKU()
	for i := range sorted {
		sorted[i].Price = 0
	}
	return sorted
}

// InGroup reports whether the order belongs to a [Group], which is a set of waiting orders with the same SKUs and
// quantities. Every waiting order belongs to a group, unless its buyer is blocked.
func (o Order) InGroup() bool { return o.Status == Waiting && !o.Blocked }

func (w *WorkingSet) countInGroup(o Order, sign int64) {
	if !o.InGroup() {
		return
	}
	shape := o.Lines.Shape()
	group := w.Groups[shape]
	if group == nil {
		group = &Group{Lines: o.Lines.withoutPrices()}
		w.Groups[shape] = group
	}
	if sign > 0 && (group.Orders == 0 || o.Priority().Before(group.First)) {
		group.First = o.Priority()
	}
	group.Orders += sign
}

// waitlistHasRoomFor reports whether an order with these lines may join the waiting list. Waiting orders with the same
// SKUs and quantities form a group. The number of groups is limited, because every group must be read when waiting
// orders are given units.
//
// An order for a few units of one item may always join. Without this exception, an attacker could block normal buyers
// by filling the waiting list with unusual orders.
func (w *WorkingSet) waitlistHasRoomFor(lines Lines) bool {
	if len(lines) == 1 && lines[0].Quantity <= FewUnits {
		return true
	}
	return w.Groups[lines.Shape()] != nil || w.OtherGroups+len(w.Groups) < MaxGroups
}

// claimOverflow reports whether an order may join a waiting list that is full (see [MaxGroups]). The order may join if
// enough units are free for it, because it will then leave the list soon. Such an order waits only so that earlier
// orders, which may not be in the ledger yet, can get their units first.
//
// claimOverflow adds the order's units to w.overflow, and treats them as taken for the rest of the batch of commands.
// So one batch cannot add more orders to a full list than the free units can supply.
func (w *WorkingSet) claimOverflow(lines Lines) bool {
	if w.Sale.AwaitsSealing() || w.firstUnavailableSKU(lines, nil, w.overflow) != "" {
		return false
	}
	w.overflow.add(w.Stocks, lines, 1)
	return true
}

// joinWaitlist puts a newly accepted order on the waiting list.
func (w *WorkingSet) joinWaitlist(o Order) Result {
	o.Status = Waiting
	o.Joined = o.Priority().Joined
	o.Blocked = w.isBlocked(o.Buyer)
	return w.put(Change{Kind: OrderWaiting, By: ByWorker, Order: o})
}

// mustWait reports whether a new order must join the waiting list even if the ledger has enough free units. There are
// two cases. In the first case, the order was placed before the sale's draw.
//
// In the second case, the gate has marked the order for the waiting list by setting o.Joined. Workers record orders in
// any sequence, so units that look free in the ledger may belong to an earlier order that is not recorded yet.
func (w *WorkingSet) mustWait(o Order) bool {
	return w.Sale.WaitingList && (o.Joined != 0 || o.CreatedAt.Before(w.Sale.DrawAt))
}

// The type "claims" counts units by SKU and by pool name. For example, it counts the units that waiting orders need, so
// that newer orders do not take those units.
type claims struct{ byItem, byPool map[string]int64 }

// add counts the units in the given lines. The units are multiplied by the argument "orders", which is the number of
// orders with those lines.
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

// claimsBefore returns how many units must be kept for the waiting orders that are ahead of priority p.
//
// The result can be too high. Waiting orders with the same SKUs and quantities form a [Group]. If there are enough free
// units for one order of a group, claimsBefore counts all orders of that group. For example, with 1 free unit and 5
// orders of 1 unit each, the result is 5. The overestimate ends when a worker gives the free units to waiting orders.
func (w *WorkingSet) claimsBefore(p Priority, wanted Lines) claims {
	isContested := func(line Line) bool { return w.Contested(w.Items[line.SKU]) }
	if p == (Priority{}) || !w.gateNow.Before(w.Sale.EndsAt) || !slices.ContainsFunc(wanted, isContested) {
		return claims{}
	}
	// A group is a set of waiting orders with the same SKUs and quantities. Skip a group if one of its items is missing
	// from w.Items. This is safe, because w.Items contains the items of every group that the commands can affect.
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

// blockOnWaitlist marks a buyer's waiting orders as blocked or unblocked. A blocked order stays on the waiting list,
// but gets no units, because it is removed from its [Group].
func (w *WorkingSet) blockOnWaitlist(buyer string) {
	blocked := w.isBlocked(buyer)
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

// FailWaiting marks an order as failed if it is still waiting after its sale has ended.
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

// WaitlistHasEnded reports whether the sale's remaining waiting orders must fail because the sale has ended. The result
// is false while the sale has a draw that must still be made, and while the sale is paused after a database restore.
func (s Sale) WaitlistHasEnded(now time.Time) bool {
	return !now.Before(s.EndsAt) && !s.Restored && !s.AwaitsSealing()
}
