package sale

import "slices"

// Needs lists the data that the ledger must load into a [WorkingSet] before a batch of commands can run. The ledger
// always loads all of the sale's pools too. For each order in Orders, it also loads the order's items and the order's
// [Group] (the summary of the waiting orders with the same SKUs and quantities).
type Needs struct {
	Orders        []OrderID
	Buyers        []string // the buyers whose waiting orders must be loaded
	SKUs          []string
	StockKeys     []string
	PooledItems   bool // load every item that belongs to a pool
	Heartbeat     bool
	DrawKeys      bool
	FirstDeadline bool
	Serve         *Serve

	reservations      []reservation
	takesUnits        bool
	setsLimits        bool
	setsWaitlist      bool
	mayBypassWaitlist bool // a command may take units without joining the waiting list
}

type reservation struct {
	buyer string
	lines Lines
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

// ChecksLimits reports whether the batch will check a per-buyer limit of the sale or of an item. If so, the working set
// must contain all orders of each buyer who has an order in n.Orders.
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

// ChecksWaitlist reports whether the commands need data about the whole waiting list. If so, the working set must
// contain every item that a waiting order asks for. It must also contain every [Group] (a summary of the waiting orders
// with the same SKUs and quantities). Load n.Orders and their items before you call ChecksWaitlist.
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
	// No order is waiting for the loaded items or for their pools. But a command may add one of these items to another
	// pool, and orders may be waiting for that pool. Every command that can do so sets n.setsLimits to true.
	return n.setsLimits
}

// reservationsThatMayWait returns the batch's reservations that could be put on the waiting list.
func (n Needs) reservationsThatMayWait(w *WorkingSet) []reservation {
	if !w.Sale.WaitingList && !n.setsWaitlist {
		return nil
	}
	return n.reservations
}

// MayBeBlocked returns the buyers whose blocked status must be loaded into the working set.
func (n Needs) MayBeBlocked(w *WorkingSet) (buyers []string) {
	for _, r := range n.reservationsThatMayWait(w) {
		buyers = append(buyers, r.buyer)
	}
	return append(buyers, n.Buyers...)
}

// Shapes returns the key of each [Group] that the batch may change. A group is all waiting orders with the same SKUs
// and quantities. Load the orders into the working set before you call Shapes.
func (n Needs) Shapes(w *WorkingSet) (shapes []Shape) {
	for _, r := range n.reservationsThatMayWait(w) {
		shapes = append(shapes, r.lines.Shape())
	}
	if w.Sale.Totals.Waiting == 0 {
		return shapes
	}
	for _, o := range w.Orders {
		if o.Status == Waiting {
			shapes = append(shapes, o.Lines.Shape())
		}
	}
	return shapes
}
