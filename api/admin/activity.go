package admin

import (
	"context"
	"fmt"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

func (a *admin) routeActivity() {
	activity := rest.Operation("get-activity", "GET /v1/sales/{sale}/activity",
		"Get orders a second, and refusals by cause")
	rest.Route(a.router, activity, a.getActivity)

	log := rest.Operation("get-log", "GET /v1/sales/{sale}/log", "Get who has lately changed what")
	rest.Route(a.router, log, a.getLog)
}

func (a *admin) getActivity(ctx context.Context, in *rest.SalePath) (*rest.Body[wire.Activity], error) {
	activity, err := a.store.Activity(ctx, in.Sale)
	document := wire.Activity{From: wire.Time(activity.From), Orders: activity.Orders, Refusals: activity.Refusals}
	return rest.Answer(document, err)
}

func (a *admin) getLog(ctx context.Context, in *rest.SalePath) (*rest.Body[wire.Log], error) {
	entries, err := a.store.Log(ctx, in.Sale)
	if err != nil {
		return nil, err
	}
	var log logLines
	for _, e := range entries {
		for i := len(e.Changes) - 1; i >= 0; i-- {
			if hasALine(e, i) {
				log.add(e, &e.Changes[i])
			}
		}
	}
	return rest.Answer(wire.Log{Log: log.steps}, nil)
}

// hasALine reports whether an entry's change is shown. What came with the sale is not, nor is what
// follows from cancelling an order.
func hasALine(e sale.Entry, i int) bool {
	c := &e.Changes[i]
	cameWithSale := e.Seq == 1 && c.Kind != sale.SaleCreated
	if !c.Administrative() || cameWithSale || c.Kind == sale.PaymentRefundDue {
		return false
	}
	return c.Kind != sale.StockChanged || !c.By.IsOperator() || !isWrittenOff(e.Changes[i:])
}

// isWrittenOff reports whether the first of the changes lowers a stock for the order that is cancelled next.
func isWrittenOff(changes []sale.Change) bool {
	const mostStocks = sale.MaxLines * (1 + sale.MaxItemPools)
	first := &changes[0]
	for i := range min(len(changes), mostStocks+1) {
		c := &changes[i]
		if c.By != first.By || c.Note != first.Note || c.Delta > 0 {
			return false
		}
		if c.Kind != sale.StockChanged {
			return c.Kind == sale.OrderCancelled
		}
	}
	return false
}

// logLines gives one line to each run of orders that were cancelled together.
type logLines struct {
	steps []wire.Step
	run   int // of the orders in the last line
}

func (l *logLines) add(e sale.Entry, c *sale.Change) {
	if c.Kind == sale.OrderCancelled && len(l.steps) > 0 {
		last := &l.steps[len(l.steps)-1]
		if last.Type == c.Kind && last.By == c.By && last.Note == c.Note {
			l.run++
			last.Detail = fmt.Sprintf("%d orders", l.run)
			return
		}
	}
	l.run = 1
	step := wire.Step{At: wire.Time(e.At), Type: c.Kind, By: c.By, Note: c.Note, Detail: detailOf(e, c)}
	l.steps = append(l.steps, step)
}

func detailOf(e sale.Entry, c *sale.Change) string {
	switch {
	case c.Kind == sale.OrderCancelled:
		return string(c.Order.ID)
	case c.Kind == sale.SaleCreated:
		return fmt.Sprintf("with %d items", countItems(e))
	case c.Kind == sale.StockChanged && c.Pool != nil:
		return fmt.Sprintf("pool %s: %+d, to %d", c.Pool.Name, c.Delta, c.Pool.Stock)
	case c.Kind == sale.DrawSealed:
		return fmt.Sprintf("with %d lots", c.Draw.Lots)
	case c.Pool != nil:
		return fmt.Sprintf("%s, with a stock of %d", c.Pool.Name, c.Pool.Stock)
	case c.Kind == sale.StockChanged:
		return fmt.Sprintf("%s: %+d, to %d", c.Item.SKU, c.Delta, c.Item.Stock)
	case c.Item != nil:
		return c.Item.SKU
	}
	return c.Buyer
}

func countItems(e sale.Entry) (n int) {
	for i := range e.Changes {
		if e.Changes[i].Kind == sale.ItemAdded {
			n++
		}
	}
	return n
}
