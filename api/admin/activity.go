package admin

import (
	"context"
	"fmt"
	"time"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

func (a *admin) routeActivity() {
	rest.Route(a.router, rest.Operation("get-activity", "GET /v1/sales/{sale}/activity", "Get orders a second, and refusals by cause"), a.getActivity)
	rest.Route(a.router, rest.Operation("get-log", "GET /v1/sales/{sale}/log", "Get who has lately changed what"), a.getLog)
}

func (a *admin) getActivity(ctx context.Context, in *rest.SalePath) (*rest.Body[wire.Activity], error) {
	from, orders, err := a.store.Ledger.Pace(ctx, in.Sale, 120)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	refusals, err := a.store.Gate.Refusals(ctx, in.Sale)
	if err != nil {
		a.log.Warn("showing a sale without its refusals", "sale", in.Sale, "error", err)
	}
	return rest.Answer(wire.Activity{From: wire.Time(from), Orders: orders, Refusals: refusals}, nil)
}

// getLog gives one line to all the items that came with the sale, and one to each
// run of orders that were cancelled together.
func (a *admin) getLog(ctx context.Context, in *rest.SalePath) (*rest.Body[wire.Log], error) {
	entries, err := a.store.Ledger.Log(ctx, in.Sale)
	var log []wire.Step
	var run int
	for _, e := range entries {
		for i := len(e.Changes) - 1; i >= 0; i-- {
			c := &e.Changes[i]
			step := wire.Step{At: wire.Time(e.At), Type: c.Kind, By: c.By, Note: c.Note, Detail: c.Buyer}
			switch last := len(log) - 1; {
			case !c.Administrative(), c.Kind == sale.PaymentRefundDue, e.Seq == 1 && i > 0:
				continue
			case c.Kind == sale.StockChanged && i+1 < len(e.Changes) && e.Changes[i+1].Kind == sale.OrderCancelled && c.By == e.Changes[i+1].By && c.By.IsOperator():
				continue
			case c.Kind == sale.OrderCancelled && last >= 0 && log[last].Type == c.Kind && log[last].By == c.By && log[last].Note == c.Note:
				run++
				log[last].Detail = fmt.Sprintf("%d orders", run)
				continue
			case c.Kind == sale.OrderCancelled:
				run, step.Detail = 1, string(c.Order.ID)
			case c.Kind == sale.SaleCreated:
				step.Detail = fmt.Sprintf("with %d items", len(e.Changes)-1)
			case c.Kind == sale.StockChanged:
				step.Detail = fmt.Sprintf("%s: %+d, to %d", c.Item.SKU, c.Delta, c.Item.Stock)
			case c.Item != nil:
				step.Detail = c.Item.SKU
			}
			log = append(log, step)
		}
	}
	return rest.Answer(wire.Log{Log: log}, err)
}
