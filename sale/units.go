package sale

// Units is an item's stock, and what holds it. Only the gate knows of queued orders.
type Units struct{ Stock, Queued, Unpaid, Confirmed int64 }

// Available returns the units on sale now.
func (u Units) Available() int64 { return max(0, u.Stock-u.Queued-u.Unpaid-u.Confirmed) }

// Availability is what a storefront is told of an item's stock.
type Availability string

// The availabilities of an item.
const (
	InStock Availability = "in_stock"
	Held    Availability = "held" // none now, but some may come back
	Gone    Availability = "sold_out"
)

// Availability returns what a storefront is told of the units.
func (u Units) Availability() Availability {
	switch {
	case u.Available() > 0:
		return InStock
	case u.Stock > u.Confirmed:
		return Held
	}
	return Gone
}
