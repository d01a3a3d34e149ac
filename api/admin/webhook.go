package admin

import (
	"context"
	"time"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
)

func (a *admin) routeWebhook() {
	op := rest.Operation("skip-event", "POST /v1/sales/{sale}/webhook/skip",
		"Give up the event that the webhook's receiver keeps refusing")
	op.Description = "The sale's later events are then sent. The skipped event stays in the event feeds, " +
		"and its ID is written to the sale's log. If no event is being refused, the error is `wrong_status`."
	// The request may have to wait until a worker's attempt to send the event has ended.
	rest.Route(a.router, rest.WithTimeout(op, 30*time.Second), a.skipEvent)
}

type skipEventInput struct {
	rest.SalePath
	Body *wire.Skip
}

func (a *admin) skipEvent(ctx context.Context, in *skipEventInput) (*rest.Body[wire.Skipped], error) {
	id := wire.Or(in.Body, wire.Skip{}).EventID
	event, err := a.store.BackOffice.SkipRefusedEvent(ctx, in.Sale, id, operatorOf(ctx))
	return rest.Respond(wire.Skipped{EventID: event.ID(), Type: event.Type}, err)
}
