package sale

import "fmt"

// The type "Units" contains the stock of an item or a pool, and the number of held units for each order status. The
// field Queued counts the units of accepted orders that are not in the ledger yet. Queued is set only if the counts
// were read from the gate.
type Units struct {
	Stock, Queued, Unpaid, Confirmed int64
	Waiting                          int64 // the number of order lines (not units) that are waiting for this stock
}

// Available returns the number of units that can be ordered now.
func (u Units) Available() int64 { return max(0, u.Stock-u.Queued-u.Unpaid-u.Confirmed) }

// Shortfall returns the number of units held by recorded orders, minus the stock. It returns 0 if the stock is large
// enough for those orders. Only [SetStock] can make the stock too small.
func (u Units) Shortfall() int64 { return max(0, u.Unpaid+u.Confirmed-u.Stock) }

// CutTooLargeError returns the error for an attempt to remove more units from the stock than are available.
func (u Units) CutTooLargeError() *Error {
	const detail = "the stock is %d and orders hold %d units, so delta cannot be below %d"
	held := u.Queued + u.Unpaid + u.Confirmed
	return &Error{Code: StockInUse, Detail: fmt.Sprintf(detail, u.Stock+u.Shortfall(), held, -u.Available())}
}

// Availability is the summary of an item's stock that a storefront receives.
type Availability string

const (
	InStock Availability = "in_stock"
	Held    Availability = "held" // no units are free now, but units in unconfirmed orders may go back on sale
	Gone    Availability = "sold_out"
)

// Supply contains two counts for an item: the units that can be ordered now, and the units that are not finally sold.
type Supply struct {
	Available int64 // the units that can be ordered now
	Unsold    int64 // Available plus the units of unconfirmed orders, which may go back on sale
}

// Supply returns two counts: the units that can be ordered now, and the units that are not in confirmed orders. The
// counts ignore pools (stocks that several items share).
func (u Units) Supply() Supply {
	return Supply{Available: u.Available(), Unsold: u.Stock - u.Confirmed}
}

// The method "Within" returns a copy of s that does not exceed the pool's supply. Each field is the smaller of two
// values: the value in s and the value in pool.Supply().
func (s Supply) Within(pool Units) Supply {
	shared := pool.Supply()
	return Supply{Available: min(s.Available, shared.Available), Unsold: min(s.Unsold, shared.Unsold)}
}

// Availability summarises the supply for a storefront.
func (s Supply) Availability() Availability {
	switch {
	case s.Available > 0:
		return InStock
	case s.Unsold > 0:
		return Held
	}
	return Gone
}
