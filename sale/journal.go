package sale

import (
	"strings"
	"time"
	"unicode"
)

// Kind is the type of a change to a sale. The same names are used for the types of events.
type Kind string

const (
	SaleCreated    Kind = "sale.created"
	SaleChanged    Kind = "sale.changed"
	SaleClosed     Kind = "sale.closed"
	SaleDrawn      Kind = "sale.drawn"
	ItemAdded      Kind = "item.added"
	ItemChanged    Kind = "item.changed"
	ItemRemoved    Kind = "item.removed"
	PoolAdded      Kind = "pool.added"
	PoolRemoved    Kind = "pool.removed"
	StockChanged   Kind = "stock.changed"
	DrawCommitted  Kind = "draw.committed"
	DrawSealed     Kind = "draw.sealed"
	DrawPlaced     Kind = "draw.placed"
	BuyerBlocked   Kind = "buyer.blocked"
	BuyerUnblocked Kind = "buyer.unblocked"
	BuyersErased   Kind = "buyers.erased"
	EventSkipped   Kind = "webhook.skipped"

	OrderWaiting     Kind = "order.waiting"
	OrderUnpaid      Kind = "order.unpaid"
	OrderConfirmed   Kind = "order.confirmed"
	OrderExpired     Kind = "order.expired"
	OrderCancelled   Kind = "order.cancelled"
	OrderFailed      Kind = "order.failed"
	OrderExtended    Kind = "order.extended"
	OrderChanged     Kind = "order.changed"
	PaymentPartial   Kind = "payment.partial"
	PaymentApplied   Kind = "payment.applied" // a payment has reduced the amount that a confirmed order owes
	PaymentRefundDue Kind = "payment.refund_due"
	PaymentRefunded  Kind = "payment.refunded"

	// The following kinds of change update an order that stays on the waiting list. The shop gets no event for them.
	WaitlistPlaced    Kind = "line.placed"
	WaitlistBlocked   Kind = "line.blocked"
	WaitlistUnblocked Kind = "line.readmitted"
	WaitlistSkipped   Kind = "line.passed_over"
)

// HasOrder reports whether a change of this kind contains an order.
func (k Kind) HasOrder() bool {
	subject := string(k)
	return strings.HasPrefix(subject, "order.") || strings.HasPrefix(subject, "payment.") ||
		strings.HasPrefix(subject, "line.")
}

// Removes reports whether a change of this kind removes an item or a pool from the sale.
func (k Kind) Removes() bool { return k == ItemRemoved || k == PoolRemoved }

// Actor identifies who requested a change.
type Actor string

const (
	ByBuyer    Actor = "buyer"
	ByBackend  Actor = "backend"
	ByOperator Actor = "operator"
	ByWorker   Actor = "worker"
)

// MaxActorName is the maximum length in bytes of an actor's name in the admin log.
const MaxActorName = 64

// Named returns the actor with a name appended, as in "operator ann". It drops invalid UTF-8, replaces control
// characters with spaces, and truncates the name to [MaxActorName] bytes.
func (a Actor) Named(name string) Actor {
	name = strings.Join(strings.FieldsFunc(strings.ToValidUTF8(name, ""), unicode.IsControl), " ")
	if len(name) > MaxActorName {
		name = strings.ToValidUTF8(name[:MaxActorName], "") + "…"
	}
	return Actor(strings.TrimSpace(string(a) + " " + name))
}

// IsOperator reports whether the actor is an operator, with or without a name.
func (a Actor) IsOperator() bool { return strings.HasPrefix(string(a), string(ByOperator)) }

// Change describes one change to a sale, and contains the new state of the thing that changed. Kind determines which of
// the other fields are set.
type Change struct {
	Kind Kind
	By   Actor
	Note string

	Order     Order
	Reference string // if the change is about a payment, the shop's ID for that payment; or the ID of a skipped event
	Previous  int64  // the journal entry number of the order's previous change; 0 if there is none
	// KeepsMetadata is true if this change did not modify the order's metadata. To save space, Order.Metadata is then
	// left empty.
	KeepsMetadata bool

	Settings *Settings
	Item     *Item
	Pool     *Pool
	Draw     *Draw
	// Sale is set if the change is sent as an event about the sale. It contains the sale's settings and totals at the
	// end of the transaction. Changes from before format version 3 never have it.
	Sale *Sale
	// Delta is the number of units that were added to the stock of Item or Pool, and is negative if units were removed.
	// For the kind BuyersErased, Delta is the number of erased orders.
	Delta int64
	Buyer string

	Escrow string // the ID of the escrow that this change ends, if any
	// GateAhead is how many milliseconds the gate's clock was ahead of the journal entry's timestamp. The audit uses
	// this offset to find out whether the sale had already ended on the gate's clock. The audit needs that answer only
	// to check the waiting list, so GateAhead is stored only while the sale has waiting orders.
	GateAhead int64
}

// Entry is one numbered entry in a sale's journal. It contains changes that were committed together.
type Entry struct {
	Position
	PreviousToken string // the [Position.Token] of the previous journal entry
	At            time.Time
	Changes       []Change
}

// Created returns the number of new orders in the journal entry, not counting orders that failed.
func (e Entry) Created() (n int) {
	for i := range e.Changes {
		c := &e.Changes[i]
		if c.Kind.HasOrder() && c.Previous == 0 && c.Kind != OrderFailed {
			n++
		}
	}
	return n
}

// Administrative reports whether any of the entry's changes belongs in the admin log.
func (e Entry) Administrative() bool {
	for i := range e.Changes {
		if e.Changes[i].Administrative() {
			return true
		}
	}
	return false
}

// MaxEntryOrders is the maximum number of orders in one journal entry. With this limit, applying a journal entry to the
// gate blocks Redis for only a few milliseconds.
const MaxEntryOrders = 250

// MaxEntryBytes limits the size of one journal entry, because applying a very large entry to the gate could block Redis
// for a long time. The limit is not strict: an entry may exceed it when the entry's last order is added.
const MaxEntryBytes = 256 << 10

// Size estimates the size of the change in bytes.
func (c *Change) Size() int {
	size := len(c.Note) + c.Order.Size()
	if c.Item != nil {
		size += len(c.Item.SKU) + len(c.Item.Name) + len(c.Item.Pools) + len(c.Item.ImageURL) + len(c.Item.Metadata)
	}
	if c.Pool != nil {
		size += len(c.Pool.Name)
	}
	return size
}

// SizeOf estimates the total size of the changes in bytes.
func SizeOf(changes []Change) (size int) {
	for i := range changes {
		size += changes[i].Size()
	}
	return size
}

// Administrative reports whether the change belongs in the admin log.
func (c *Change) Administrative() bool { return c.By.IsOperator() || !c.Kind.HasOrder() }
