package sale

import "fmt"

// Units is an item's or a pool's stock, and what holds it. Only the gate knows of queued orders.
type Units struct {
	Stock, Queued, Unpaid, Confirmed int64
	Waiting                          int64 // lines of orders that want some, and hold none
}

// Available returns the units on sale now.
func (u Units) Available() int64 { return max(0, u.Stock-u.Queued-u.Unpaid-u.Confirmed) }

// Shortfall returns how many more units the recorded orders hold than the stock has. Only [SetStock] causes one.
func (u Units) Shortfall() int64 { return max(0, u.Unpaid+u.Confirmed-u.Stock) }

// TooFewToCut refuses to lower the stock by more than the available units.
func (u Units) TooFewToCut() *Error {
	const detail = "the stock is %d and orders hold %d of it, so delta cannot be below %d"
	held := u.Queued + u.Unpaid + u.Confirmed
	return &Error{Code: StockInUse, Detail: fmt.Sprintf(detail, u.Stock+u.Shortfall(), held, -u.Available())}
}

// Availability is what a storefront is told of an item's stock.
type Availability string

// The availabilities of an item.
const (
	InStock Availability = "in_stock"
	Held    Availability = "held" // none now, but some may come back
	Gone    Availability = "sold_out"
)

// Supply is what can be had of an item.
type Supply struct {
	Available int64 // on sale now
	Unsold    int64 // on sale, or held by orders that may yet give them back
}

// Supply returns what can be had of these units alone.
func (u Units) Supply() Supply {
	return Supply{Available: u.Available(), Unsold: u.Stock - u.Confirmed}
}

// Within returns what is left of the supply, if it must also come out of that pool.
func (s Supply) Within(pool Units) Supply {
	shared := pool.Supply()
	return Supply{Available: min(s.Available, shared.Available), Unsold: min(s.Unsold, shared.Unsold)}
}

// Availability returns what a storefront is told of the supply.
func (s Supply) Availability() Availability {
	switch {
	case s.Available > 0:
		return InStock
	case s.Unsold > 0:
		return Held
	}
	return Gone
}
