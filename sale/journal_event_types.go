package sale

import (
	"slices"
	"strings"
)

// EventTypes is a set of event types, with one bit for each type. The ledger stores these sets.
type EventTypes int64

// eventKinds lists the event types in the sequence of their bits. Add a new type only at the end.
var eventKinds = []Kind{
	OrderWaiting, OrderUnpaid, OrderConfirmed, OrderExpired, OrderCancelled, OrderFailed, OrderExtended, OrderChanged,
	PaymentPartial, PaymentApplied, PaymentRefundDue, PaymentRefunded,
	SaleCreated, SaleChanged, SaleDrawn, SaleClosed,
}

const (
	// DefaultEvents contains the types "order.*" and "payment.*". Each of these events has an order.
	DefaultEvents EventTypes = 1<<12 - 1
	// AllEvents contains every event type.
	AllEvents EventTypes = -1
)

// EventKinds returns all event types.
func EventKinds() []Kind { return slices.Clone(eventKinds) }

// TypeSet returns the set that contains only the given type. The set is empty if the kind is not an event type.
func TypeSet(kind Kind) EventTypes {
	if i := slices.Index(eventKinds, kind); i >= 0 {
		return 1 << i
	}
	return 0
}

// Has reports whether the set contains the type.
func (t EventTypes) Has(kind Kind) bool { return t&TypeSet(kind) != 0 }

// ParseEventTypes parses a comma-separated list, such as "order.unpaid,sale.*". An empty list means [DefaultEvents].
// The argument "field" is the name of the list in error messages.
func ParseEventTypes(field, list string) (types EventTypes, err error) {
	if strings.TrimSpace(list) == "" {
		return DefaultEvents, nil
	}
	for pattern := range strings.SplitSeq(list, ",") {
		pattern = strings.TrimSpace(pattern)
		var matched EventTypes
		for _, kind := range eventKinds {
			subject, _, _ := strings.Cut(string(kind), ".")
			if pattern == string(kind) || pattern == subject+".*" || pattern == "*" {
				matched |= TypeSet(kind)
			}
		}
		if matched == 0 {
			const detail = "%s contains %.40q, which is not an event type; use order.*, payment.*, sale.* or any of %v"
			return 0, Errorf(InvalidRequest, detail, field, pattern, eventKinds)
		}
		types |= matched
	}
	return types, nil
}
