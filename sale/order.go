package sale

import "time"

// Status is where an order stands in its life.
type Status string

// The statuses of an order.
const (
	Queued    Status = "queued"
	Unpaid    Status = "unpaid"
	Confirmed Status = "confirmed"
	Expired   Status = "expired"
	Cancelled Status = "cancelled"
	Failed    Status = "failed"
)

// Known reports whether this is one of the statuses.
func (s Status) Known() bool { return s.Holds() || s == Expired || s == Cancelled || s == Failed }

// Holds reports whether an order in this status keeps its units off sale.
func (s Status) Holds() bool { return s == Queued || s == Unpaid || s == Confirmed }

// Order is one buyer's claim on some units of one item.
type Order struct {
	ID        OrderID
	Buyer     string
	SKU       string
	Quantity  int64
	Price     int64 // of one unit, as it was at the reservation
	Currency  string
	Status    Status
	Reason    Code // why it failed
	Version   int64
	CreatedAt time.Time
	PayBy     time.Time // zero unless the order has had a payment window
	Payments  []Payment
}

// Total returns the price of all the order's units.
func (o Order) Total() int64 { return o.Price * o.Quantity }

// BySale groups orders by the slug of their sale.
func BySale(orders []Order) map[string][]Order {
	sales := map[string][]Order{}
	for _, o := range orders {
		slug := o.ID.Sale()
		sales[slug] = append(sales[slug], o)
	}
	return sales
}
