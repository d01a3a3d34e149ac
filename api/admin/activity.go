package admin

import (
	"context"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
)

func (a *admin) routeActivity() {
	activity := rest.Operation("get-activity", "GET /v1/sales/{sale}/activity",
		"Get the number of new orders per second, and the refused requests counted by cause")
	rest.Route(a.router, activity, a.getActivity)

	log := rest.Operation("get-log", "GET /v1/sales/{sale}/log", "Get one page of the sale's change log")
	rest.Route(a.router, rest.Large(log), a.getLog)
}

func (a *admin) getActivity(ctx context.Context, in *rest.SalePath) (*rest.Body[wire.Activity], error) {
	activity, err := a.store.BackOffice.Activity(ctx, in.Sale)
	document := wire.Activity{From: wire.Time(activity.From), Orders: activity.Orders, Refusals: activity.Refusals}
	document.Unknown = activity.Refusals == nil
	return rest.Respond(document, err)
}
