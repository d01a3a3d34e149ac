package admin

import (
	"context"
	"time"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
)

// wholeSaleTimeout bounds a request that reads or changes a whole sale.
const wholeSaleTimeout = 5 * time.Minute

func (a *admin) routeAudit() {
	audit := rest.Operation("audit", "GET /v1/sales/{sale}/audit", "Check orders against counters, journal and gate")
	rest.Route(a.router, rest.Slow(audit, wholeSaleTimeout), a.audit)

	repair := rest.Operation("repair", "POST /v1/sales/{sale}/repair", "Rebuild the gate and damaged rows, and audit")
	rest.Route(a.router, rest.Slow(repair, wholeSaleTimeout), a.repair)
}

// audit runs one at a time, which bounds its memory and its connections.
func (a *admin) audit(ctx context.Context, in *rest.SalePath) (*rest.Body[wire.Audit], error) {
	if err := a.auditing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer a.auditing.Release(1)
	problems, err := a.store.BackOffice.Audit(ctx, in.Sale)
	return rest.Answer(wire.Audit{OK: len(problems) == 0, Problems: problems}, err)
}

func (a *admin) repair(ctx context.Context, in *rest.SalePath) (*rest.Body[wire.Audit], error) {
	if err := a.store.Gates.Repair(ctx, in.Sale); err != nil {
		return nil, err
	}
	return a.audit(ctx, in)
}
