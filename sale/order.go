package sale

import "time"

// Status is the stage that an order has reached in its lifecycle.
type Status string

const (
	Queued    Status = "queued"
	Waiting   Status = "waiting"
	Unpaid    Status = "unpaid"
	Confirmed Status = "confirmed"
	Expired   Status = "expired"
	Cancelled Status = "cancelled"
	Failed    Status = "failed"
)

// Known reports whether s is a valid order status.
func (s Status) Known() bool { return s.Counts() || s == Expired || s == Cancelled || s == Failed }

// Holds reports whether an order with this status holds units, so that nobody else can buy them.
func (s Status) Holds() bool { return s == Queued || s == Unpaid || s == Confirmed }

// Counts reports whether an order in this status counts against its buyer's limits.
func (s Status) Counts() bool { return s.Holds() || s == Waiting }

// Order is one buyer's request for units in a sale. The buyer gets either all of the order's lines or none.
type Order struct {
	ID        OrderID
	Buyer     string
	Lines     Lines
	Currency  string
	Status    Status
	Reason    Code // the reason why the order failed, if Status is Failed
	Version   int64
	CreatedAt time.Time
	PayBy     time.Time // the payment deadline; zero if the order has never had a payment window
	Payments  []Payment
	// Balance is 0 until the lines of a paid order are changed. After that, a positive balance is the amount that the
	// buyer must still pay. A negative balance is the amount that the shop must refund.
	Balance int64
	// CountedRefunds is the amount of refunds that must not be added to Balance any more. These refunds have already
	// been added, or they were made before the order was fully paid.
	CountedRefunds int64

	// Joined is the order's sort key on the waiting list. It is roughly the time at which the order joined the list, in
	// Unix microseconds on the gate's clock. Joined is 0 if the order never joined the list.
	Joined  int64
	Lot     string // the buyer's lot in hex, if the sale has a draw
	Chances int64  // the order's weight in the draw; 0 is treated as 1
	Place   int64  // the order's rank in the draw's result (1 is the best); 0 if the order has no rank
	Blocked bool   // the order is waiting, and cannot get units because its buyer is blocked
	Refused bool   // the order is still waiting, because MySQL rejected the update that gives it units
	// ServedAt is the time at which the order left the waiting list and got its units. The shop can ask the buyer to
	// pay only after a webhook reports this change. If that webhook is late, [RestartWindow] extends the payment
	// deadline. RestartWindow also clears ServedAt, so that it extends the deadline only once.
	ServedAt time.Time

	// Identities contains the hashes that the sale's [Limits] count. They come from the order request and from the
	// order's payments.
	Identities Identities

	Metadata      Metadata
	MetadataSince int64 // the order version in which Metadata was last replaced; 0 if it was never replaced

	// FirstLines and FirstMetadata describe the original order request. They are set only after the order's lines or
	// metadata have been changed. If the client repeats the original request, these fields are used to check that the
	// two requests are the same.
	FirstLines    Lines
	FirstMetadata string // a hash of the original metadata
}

// Total returns the price of all the order's units.
func (o Order) Total() int64 { return o.Lines.Total() }

// Size estimates the size of the order in bytes. The same estimate is used for all formats in which an order is stored
// or sent.
func (o *Order) Size() int {
	const numbers, perPart = 100, 40
	size := numbers + len(o.Buyer) + len(o.Metadata) + len(o.Lot) + len(o.Identities)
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

// BySale groups orders by the slug of their sale. If all orders belong to one sale, the result contains the given slice
// itself, not a copy.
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
