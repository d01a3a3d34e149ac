package wire

import "doorbuster/sale"

// Event is a message for the shop that describes one change to an order or to a sale.
//
//nolint:lll // a struct tag cannot be split over several lines
type Event struct {
	ID      string     `json:"id"`
	Type    sale.Kind  `json:"type"` // schema.go adds the possible values to the OpenAPI schema
	At      string     `json:"at" format:"date-time"`
	Order   Order      `json:"order,omitzero" doc:"Present in every event whose type starts with 'order.' or 'payment.'."`
	Payment *Payment   `json:"payment,omitzero"`
	Sale    *EventSale `json:"sale,omitzero" doc:"Present in every event whose type starts with 'sale.'. You get these events only if you ask for them."`
}

// EventSale describes a sale at the time of an event.
type EventSale struct {
	Settings
	Totals Totals `json:"totals"`
}

// EventOf converts an event to its API representation.
func EventOf(e sale.Event) Event {
	event := Event{ID: e.ID(), Type: e.Type, At: Time(e.At)}
	if !e.Type.HasOrder() {
		event.Sale = &EventSale{Settings: SettingsOf(*e.Sale, e.At), Totals: Totals(e.Sale.Totals)}
		return event
	}
	event.Order = OrderOf(e.Order)
	if i := e.Order.Payment(e.Reference); i >= 0 {
		event.Payment = &event.Order.Payments[i]
	}
	return event
}

// The Events type is one page of events. The same type is the body of a webhook request, where the field Next
// is empty.
//
//nolint:lll // a struct tag cannot be split over several lines
type Events struct {
	Events []Event `json:"events"`
	Next   string  `json:"next,omitzero" doc:"A cursor. To read the next page of events, send this cursor as the query parameter 'after'. Webhooks do not contain this field."`
}

// Webhook says how far the webhook is behind in one sale.
//
//nolint:lll // a struct tag cannot be split over several lines
type Webhook struct {
	LagSeconds   float64 `json:"lag_seconds" doc:"The age of the sale's oldest event that the receiver has not accepted yet. The value is 0 if no event is waiting."`
	Failures     int     `json:"failures" doc:"How many requests in a row have failed."`
	LastError    string  `json:"last_error,omitzero" doc:"Why the latest request failed."`
	RefusedEvent string  `json:"refused_event,omitzero" doc:"The ID of the event that has failed in a request of its own. An operator can skip this event."`
}

// Skip is the body of a request to give up the event that the webhook's receiver keeps refusing.
//
//nolint:lll // a struct tag cannot be split over several lines
type Skip struct {
	EventID string `json:"event_id,omitzero" doc:"The ID of the event to skip. If another event is being refused now, nothing is skipped. This makes the request safe to retry."`
}

// Skipped identifies an event that the webhook has given up.
type Skipped struct {
	EventID string    `json:"event_id"`
	Type    sale.Kind `json:"type"`
}
