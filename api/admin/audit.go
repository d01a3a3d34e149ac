package admin

import (
	"context"
	"time"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
)

// wholeSaleTimeout is the timeout for requests that may read or change all of a sale's data.
const wholeSaleTimeout = 5 * time.Minute

func (a *admin) routeAudit() {
	audit := rest.Operation("audit", "GET /v1/sales/{sale}/audit", "Check that a sale's data is consistent")
	audit.Description = "Checks that the sale's orders, stock counters, journal and gate all agree. " +
		"The response lists each problem that was found."
	rest.Route(a.router, rest.WithTimeout(audit, wholeSaleTimeout), a.audit)

	repair := rest.Operation("repair", "POST /v1/sales/{sale}/repair", "Repair a sale's data")
	repair.Description = "Rebuilds the sale's gate and any damaged database rows. " +
		"It then checks that the sale's data is consistent, and returns the problems that remain."
	rest.Route(a.router, rest.WithTimeout(repair, wholeSaleTimeout), a.repair)
}

// The audit method checks that a sale's data is consistent. Only one audit runs at a time, to save memory and database
// connections.
func (a *admin) audit(ctx context.Context, in *rest.SalePath) (*rest.Body[wire.Audit], error) {
	if err := a.auditing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer a.auditing.Release(1)
	problems, err := a.store.BackOffice.Audit(ctx, in.Sale)
	return rest.Respond(wire.Audit{OK: len(problems) == 0, Problems: problems}, err)
}

func (a *admin) repair(ctx context.Context, in *rest.SalePath) (*rest.Body[wire.Audit], error) {
	if err := a.store.Gates.Repair(ctx, in.Sale); err != nil {
		return nil, err
	}
	return a.audit(ctx, in)
}
