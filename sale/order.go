package sale

import "time"

// Status is where an order stands in its life.
type Status string

// The statuses of an order.
const (
	Queued    Status = "queued"
	Waiting   Status = "waiting"
	Unpaid    Status = "unpaid"
	Confirmed Status = "confirmed"
	Expired   Status = "expired"
	Cancelled Status = "cancelled"
	Failed    Status = "failed"
)

// Known reports whether this is one of the statuses.
func (s Status) Known() bool { return s.Counts() || s == Expired || s == Cancelled || s == Failed }

// Holds reports whether an order in this status keeps its units off sale.
func (s Status) Holds() bool { return s == Queued || s == Unpaid || s == Confirmed }

// Counts reports whether an order in this status counts against its buyer's limits.
func (s Status) Counts() bool { return s.Holds() || s == Waiting }

// Order is one buyer's claim on the units of its lines, all or none.
type Order struct {
	ID        OrderID
	Buyer     string
	Lines     Lines
	Currency  string
	Status    Status
	Reason    Code // why it failed
	Version   int64
	CreatedAt time.Time
	PayBy     time.Time // zero unless the order has had a payment window
	Payments  []Payment
	// ForgivenAmount is what counts as paid without a payment. It is noted when the lines are first changed.
	ForgivenAmount int64

	// Joined orders those who have joined the line. It is about the time in microseconds, by the gate's clock,
	// and 0 for an order that never did.
	Joined  int64
	Lot     string // its buyer's, in hex, in a sale with a draw
	Chances int64  // 0 stands for 1
	Place   int64  // in the draw; 0 if it has none
	Blocked bool   // it waits, but its buyer is blocked
	Refused bool   // it waits, and the database has refused to serve it
	// ServedAt is when the order got its units from the waiting list. It is cleared once the order has been
	// extended because the shop was told late.
	ServedAt time.Time

	Metadata      Metadata
	MetadataSince int64 // the version that last replaced it; 0 if none has

	// Once lines or metadata have been changed, these keep the request's, for its replays.
	FirstLines    Lines
	FirstMetadata string // a digest
}

// Total returns the price of all the order's units.
func (o Order) Total() int64 { return o.Lines.Total() }

// Size returns about how many bytes the order takes, in any of its forms.
func (o *Order) Size() int {
	const numbers, perPart = 100, 40
	size := numbers + len(o.Buyer) + len(o.Metadata) + len(o.Lot)
	for _, lines := range [...]Lines{o.Lines, o.FirstLines} {
		for _, line := range lines {
			size += perPart + len(line.SKU)
		}
	}
	for _, p := range o.Payments {
		size += perPart + len(p.Reference)
		for _, r := range p.Refunds {
			size += perPart + len(r.Reference)
		}
	}
	return size
}

// BySale groups orders by the slug of their sale. If all are of one, they are not copied.
func BySale(orders []Order) map[string][]Order {
	if len(orders) > 0 && allInSale(orders[0].ID.Sale(), orders) {
		return map[string][]Order{orders[0].ID.Sale(): orders}
	}
	sales := map[string][]Order{}
	for _, o := range orders {
		slug := o.ID.Sale()
		sales[slug] = append(sales[slug], o)
	}
	return sales
}

func allInSale(slug string, orders []Order) bool {
	for i := range orders {
		if orders[i].ID.Sale() != slug {
			return false
		}
	}
	return true
}
