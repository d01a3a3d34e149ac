package sale

import (
	"strings"
	"time"
	"unicode"
)

// Kind names a change. For an event it is the type.
type Kind string

// The kinds of change.
const (
	SaleCreated    Kind = "sale.created"
	SaleChanged    Kind = "sale.changed"
	SaleClosed     Kind = "sale.closed"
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

	OrderWaiting     Kind = "order.waiting"
	OrderUnpaid      Kind = "order.unpaid"
	OrderConfirmed   Kind = "order.confirmed"
	OrderExpired     Kind = "order.expired"
	OrderCancelled   Kind = "order.cancelled"
	OrderFailed      Kind = "order.failed"
	OrderExtended    Kind = "order.extended"
	OrderChanged     Kind = "order.changed"
	PaymentPartial   Kind = "payment.partial"
	PaymentApplied   Kind = "payment.applied" // to an order that was confirmed already
	PaymentRefundDue Kind = "payment.refund_due"
	PaymentRefunded  Kind = "payment.refunded"

	// These change an order that goes on waiting, and are no events.
	WaitlistPlaced    Kind = "line.placed"
	WaitlistBlocked   Kind = "line.blocked"
	WaitlistUnblocked Kind = "line.readmitted"
	WaitlistSkipped   Kind = "line.passed_over"
)

// OfOrder reports whether changes of this kind carry an order.
func (k Kind) OfOrder() bool { return k.IsEvent() || strings.HasPrefix(string(k), "line.") }

// Removes reports whether changes of this kind take their item or pool out of the sale.
func (k Kind) Removes() bool { return k == ItemRemoved || k == PoolRemoved }

// IsEvent reports whether the shop is told of changes of this kind.
func (k Kind) IsEvent() bool {
	return strings.HasPrefix(string(k), "order.") || strings.HasPrefix(string(k), "payment.")
}

// Actor is who asked for a change.
type Actor string

// The actors.
const (
	ByBuyer    Actor = "buyer"
	ByBackend  Actor = "backend"
	ByOperator Actor = "operator"
	ByWorker   Actor = "worker"
)

// MaxActorName bounds the bytes of a name in the log.
const MaxActorName = 64

// Named returns the actor who goes by that name. What is not plain text is left out of it, and a long one is cut.
func (a Actor) Named(name string) Actor {
	name = strings.Join(strings.FieldsFunc(strings.ToValidUTF8(name, ""), unicode.IsControl), " ")
	if len(name) > MaxActorName {
		name = strings.ToValidUTF8(name[:MaxActorName], "") + "…"
	}
	return Actor(strings.TrimSpace(string(a) + " " + name))
}

// IsOperator reports whether the actor is one, by whatever name.
func (a Actor) IsOperator() bool { return strings.HasPrefix(string(a), string(ByOperator)) }

// Change is one step in a sale's history, with the state that it led to. Its
// kind says which of the other fields are set.
type Change struct {
	Kind Kind
	By   Actor
	Note string

	Order     Order
	Reference string // the order's payment that is concerned, if any
	Previous  int64  // the entry of the order's change before this one; 0 for its first
	// KeepsMetadata says that the order has the metadata of its change before, which is not written again.
	KeepsMetadata bool

	Settings *Settings
	Item     *Item
	Pool     *Pool
	Draw     *Draw
	Delta    int64 // of the item's or the pool's stock
	Buyer    string

	Escrow string // the id of the escrow that this change ends, if any
	// GateAhead is by how many milliseconds the gate's clock was ahead of the entry's time. It is kept only while
	// orders wait, since the audit then needs to know whether the sale had ended.
	GateAhead int64
}

// Entry is one numbered step of a sale's journal.
type Entry struct {
	Position
	PreviousToken string // the token of the entry before
	At            time.Time
	Changes       []Change
}

// Created returns how many orders the entry has created.
func (e Entry) Created() (n int) {
	for i := range e.Changes {
		c := &e.Changes[i]
		if c.Kind.OfOrder() && c.Previous == 0 && c.Kind != OrderFailed {
			n++
		}
	}
	return n
}

// HasNoEvents reports whether the entry has no event.
func (e Entry) HasNoEvents() bool {
	for i := range e.Changes {
		if e.Changes[i].Kind.IsEvent() {
			return false
		}
	}
	return true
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

// MaxEntryOrders bounds the orders in one entry, so that applying it stalls
// Redis for no more than a few milliseconds.
const MaxEntryOrders = 250

// MaxEntryBytes bounds an entry of large orders in the same way, as far as one order allows.
const MaxEntryBytes = 256 << 10

// Size returns about how many bytes the change takes.
func (c *Change) Size() int {
	size := len(c.Note) + c.Order.Size()
	if c.Item != nil {
		size += len(c.Item.SKU) + len(c.Item.Name) + len(c.Item.Pools)
	}
	if c.Pool != nil {
		size += len(c.Pool.Name)
	}
	return size
}

// SizeOf returns about how many bytes the changes take.
func SizeOf(changes []Change) (size int) {
	for i := range changes {
		size += changes[i].Size()
	}
	return size
}

// Administrative reports whether the change belongs in the admin log.
func (c *Change) Administrative() bool { return c.By.IsOperator() || !c.Kind.OfOrder() }
