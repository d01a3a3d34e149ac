package sale

import "fmt"

// Units contains the stock of an item or a pool, and the units that orders hold in each status. Queued is set only in
// values from the gate, because the ledger does not know about queued orders.
type Units struct {
	Stock, Queued, Unpaid, Confirmed int64
	Waiting                          int64 // the number of order lines (not units) that are waiting for this stock
}

// Available returns the number of units that can be ordered now.
func (u Units) Available() int64 { return max(0, u.Stock-u.Queued-u.Unpaid-u.Confirmed) }

// Shortfall returns the number of units that recorded orders hold in excess of the stock. Only [SetStock] can cause a
// shortfall.
func (u Units) Shortfall() int64 { return max(0, u.Unpaid+u.Confirmed-u.Stock) }

// CutTooLargeError returns the error for an attempt to lower the stock by more than the available units.
func (u Units) CutTooLargeError() *Error {
	const detail = "the stock is %d and orders hold %d of it, so delta cannot be below %d"
	held := u.Queued + u.Unpaid + u.Confirmed
	return &Error{Code: StockInUse, Detail: fmt.Sprintf(detail, u.Stock+u.Shortfall(), held, -u.Available())}
}

// Availability is the summary of an item's stock that a storefront receives.
type Availability string

const (
	InStock Availability = "in_stock"
	Held    Availability = "held" // no units are free now, but held units may go back on sale
	Gone    Availability = "sold_out"
)

// Supply says how many units of an item can be sold, now and possibly later.
type Supply struct {
	Available int64 // the units that can be ordered now
	Unsold    int64 // the available units, plus the units that unconfirmed orders hold and may release
}

// Supply returns the supply of this stock alone, without considering any pool.
func (u Units) Supply() Supply {
	return Supply{Available: u.Available(), Unsold: u.Stock - u.Confirmed}
}

// Within returns the supply limited to the units that the pool has left.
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
