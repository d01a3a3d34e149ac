package wire

import (
	"github.com/danielgtaylor/huma/v2"

	"doorbuster/sale"
)

// The OpenAPI description comes from the documents' struct tags, where omitzero
// also makes a field optional. These methods add what is too long for a tag.

// TransformSchema lists the types of event.
func (Event) TransformSchema(_ huma.Registry, s *huma.Schema) *huma.Schema {
	kinds := []sale.Kind{
		sale.OrderWaiting, sale.OrderUnpaid, sale.OrderConfirmed, sale.OrderExpired, sale.OrderCancelled,
		sale.OrderFailed, sale.OrderExtended, sale.OrderChanged,
		sale.PaymentPartial, sale.PaymentApplied, sale.PaymentRefundDue, sale.PaymentRefunded,
	}
	field := s.Properties["type"]
	for _, kind := range kinds {
		field.Enum = append(field.Enum, string(kind))
	}
	field.PrecomputeMessages()
	return s
}

// TransformSchema describes an item's availability.
func (PageItem) TransformSchema(_ huma.Registry, s *huma.Schema) *huma.Schema {
	s.Properties["availability"].Description = "held: none now, but unpaid orders may give some back"
	return s
}

// TransformSchema describes a refusal's availability.
func (*Problem) TransformSchema(_ huma.Registry, s *huma.Schema) *huma.Schema {
	const description = "With sold_out: in_stock if a smaller quantity would fit, held if units may come back"
	s.Properties["availability"].Description = description
	return s
}

// Schema describes text that may be null.
func (Removable) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Nullable: true}
}

// TransformSchema describes a sale's gate.
func (Sale) TransformSchema(_ huma.Registry, s *huma.Schema) *huma.Schema {
	s.Properties["gate"].Description = "While it is rebuilding or unreachable, buyers get 503, queued is not known, " +
		"and available leaves queued orders out"
	return s
}
