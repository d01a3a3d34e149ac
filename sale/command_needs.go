package sale

import "slices"

// Needs lists what must be in a [WorkingSet] for a batch of commands, beside the sale's pools and the items and groups
// of each order that it names.
type Needs struct {
	Orders        []OrderID
	Buyers        []string // whose waiting orders are needed
	SKUs          []string
	StockKeys     []string
	PooledItems   bool // all that are in any pool
	Heartbeat     bool
	DrawKeys      bool
	FirstDeadline bool
	Serve         *Serve

	reservations      []reservation
	takesUnits        bool
	setsLimits        bool
	setsWaitlist      bool
	mayBypassWaitlist bool // something may take units without waiting
}

type reservation struct {
	buyer string
	lines Lines
}

// AddItemsOf adds the items of an order's lines.
func (n *Needs) AddItemsOf(o Order) {
	for _, line := range o.Lines {
		n.SKUs = append(n.SKUs, line.SKU)
	}
}

// NeedsOf returns what the commands touch.
func NeedsOf(commands []Command) Needs {
	n := Needs{Orders: make([]OrderID, 0, len(commands))}
	for _, c := range commands {
		c.needs(&n)
	}
	return n
}

// ChecksLimits reports whether a limit of the book's sale or items will be checked.
// If so, the book must have every order of the named orders' buyers.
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

// ChecksWaitlist reports whether a book that has the named orders and their items needs every group, and every item
// that anyone waits for.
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
	return n.setsLimits // as may a command that puts an item into a pool
}

// reservationsThatMayWait returns the reservations that may come to wait.
func (n Needs) reservationsThatMayWait(w *WorkingSet) []reservation {
	if !w.Sale.WaitingList && !n.setsWaitlist {
		return nil
	}
	return n.reservations
}

// MayBeBlocked returns the buyers of whom the book must know whether they are.
func (n Needs) MayBeBlocked(w *WorkingSet) (buyers []string) {
	for _, r := range n.reservationsThatMayWait(w) {
		buyers = append(buyers, r.buyer)
	}
	return append(buyers, n.Buyers...)
}

// Shapes returns those of the groups that may change, once the book has its orders.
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
