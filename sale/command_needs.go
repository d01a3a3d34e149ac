package sale

import "slices"

// Needs lists the data that the ledger must load into a [WorkingSet] before a batch of commands can run. The ledger
// also loads the following data, even if it is not listed:
//   - all of the sale's pools
//   - the items of each order in Orders
//   - the [Group] of each order in Orders (a Group summarises all waiting orders with the same SKUs and quantities)
type Needs struct {
	Orders        []OrderID
	Buyers        []string // the buyers whose waiting orders must be loaded
	SKUs          []string
	StockKeys     []string
	PooledItems   bool // load every item that belongs to a pool (a stock that several items share)
	Heartbeat     bool
	DrawKeys      bool
	FirstDeadline bool
	Serve         *Serve

	reservations      []reservation
	changes           []ChangeLines
	payments          []Pay
	takesUnits        bool
	setsLimits        bool
	setsWaitlist      bool
	mayBypassWaitlist bool // true if any command in the batch might give units to an order that did not wait
}

type reservation struct {
	buyer      string
	lines      Lines
	identities Identities
}

// AddItemsOf adds the SKUs of the order's lines to the items that must be loaded.
func (n *Needs) AddItemsOf(o Order) {
	for _, line := range o.Lines {
		n.SKUs = append(n.SKUs, line.SKU)
	}
}

// NeedsOf returns the data that must be loaded for the commands.
func NeedsOf(commands []Command) Needs {
	n := Needs{Orders: make([]OrderID, 0, len(commands))}
	for _, c := range commands {
		c.needs(&n)
	}
	return n
}

// ChecksLimits reports whether the commands will check a per-buyer limit (the sale's limit or an item's limit). If so,
// the caller must find the buyers of n.Orders, and load all orders of those buyers into w.
func (n Needs) ChecksLimits(w *WorkingSet) bool {
	if !n.takesUnits {
		return false
	}
	if n.setsLimits || w.Sale.LimitPerBuyer > 0 {
		return true
	}
	for _, item := range w.Items {
		if item.LimitPerBuyer > 0 {
			return true
		}
	}
	return false
}

// ChecksWaitlist reports whether the commands need data about the whole waiting list. Before the call, w must contain
// n.Orders and their items.
//
// If the result is true, the caller must then also load the items of all waiting orders, and every [Group]. A Group is
// a summary of the waiting orders with the same SKUs and quantities.
func (n Needs) ChecksWaitlist(w *WorkingSet) bool {
	if w.Sale.Totals.Waiting == 0 {
		return false
	}
	if n.Serve != nil {
		return true
	}
	isExpired := func(id OrderID) bool { return w.Orders[id].Status == Expired }
	mayBePaidLate := n.takesUnits && (n.Heartbeat || slices.ContainsFunc(n.Orders, isExpired))
	if !n.mayBypassWaitlist && !mayBePaidLate && !n.setsWaitlist {
		return false
	}
	for _, item := range w.Items {
		if w.Contested(item) {
			return true
		}
	}
	// No order is waiting for the loaded items or for their pools (stocks that several items share). The waiting list
	// can still matter if a command adds an item to another pool, because orders may be waiting for that pool. There is
	// no separate flag for such commands, but all of them set n.setsLimits.
	return n.setsLimits
}

// reservationsThatMayWait returns the accepted orders that the commands might put on the waiting list.
func (n Needs) reservationsThatMayWait(w *WorkingSet) []reservation {
	if !w.Sale.WaitingList && !n.setsWaitlist {
		return nil
	}
	return n.reservations
}

// MayBeBlocked returns the buyers for whom w.Blocked and w.BlockedEverywhere must be loaded.
func (n Needs) MayBeBlocked(w *WorkingSet) (buyers []string) {
	for _, r := range n.reservationsThatMayWait(w) {
		buyers = append(buyers, r.buyer)
	}
	return append(buyers, n.Buyers...)
}

// Shapes returns the [Shape] of each group that the commands may change. A group consists of the waiting orders with
// the same SKUs and quantities, and its Shape is a hash of those SKUs and quantities. Before the call, w.Orders must
// contain the orders that the commands need.
func (n Needs) Shapes(w *WorkingSet) (shapes []Shape) {
	for _, r := range n.reservationsThatMayWait(w) {
		shapes = append(shapes, r.lines.Shape())
	}
	if w.Sale.Totals.Waiting == 0 {
		return shapes
	}
	for _, c := range n.changes {
		shapes = append(shapes, c.Lines.withoutPrices().Shape())
	}
	for _, o := range w.Orders {
		if o.Status == Waiting {
			shapes = append(shapes, o.Lines.Shape())
		}
	}
	return shapes
}
