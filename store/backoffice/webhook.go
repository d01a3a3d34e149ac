package backoffice

import (
	"context"

	"doorbuster/sale"
)

// SkipRefusedEvent gives up the event that the webhook's receiver keeps refusing, and writes the event's ID to the
// sale's log. If eventID is not empty, the refused event must have this ID.
func (o *Office) SkipRefusedEvent(ctx context.Context, slug, eventID string, by sale.Actor) (sale.Event, error) {
	event, err := o.ledger.SkipRefusedEvent(ctx, slug, eventID)
	if err != nil {
		return event, err
	}
	o.log.Warn("an operator has told the webhook to skip an event", "sale", slug, "event", event.ID(), "by", by)

	// The event has been skipped, so a failure here must not make the operator send the request again. That request
	// could skip a second event.
	if _, err := o.commands.Do(ctx, slug, sale.SkipEvent{By: by, EventID: event.ID()}); err != nil {
		o.log.Error("cannot write a skipped event to the sale's log", "sale", slug, "event", event.ID(), "error", err)
	}
	return event, nil
}
