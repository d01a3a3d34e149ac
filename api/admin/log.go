package admin

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"doorbuster/api/rest"
	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// A page of the log ends after so many lines or, in the middle of a long run, after so many entries.
const (
	linesOfAPage   = 50
	entriesOfAPage = 400
)

type getLogInput struct {
	rest.SalePath
	Before int64 `query:"before" minimum:"1" doc:"The next of an earlier answer; without it, the latest"`
}

func (a *admin) getLog(ctx context.Context, in *getLogInput) (*rest.Body[wire.Log], error) {
	var log logLines
	before := cmp.Or(in.Before, math.MaxInt64)
	for read := 0; read < entriesOfAPage; {
		entries, err := a.store.Ledger.Log(ctx, in.Sale, before)
		if err != nil || len(entries) == 0 {
			return rest.Answer(wire.Log{Log: log.steps}, err)
		}
		for _, e := range entries {
			shown := shownChanges(e)
			if len(log.steps) >= linesOfAPage && len(shown) > 0 && !log.goesOnWith(shown[0]) {
				return rest.Answer(wire.Log{Log: log.steps, Next: before}, nil)
			}
			for _, c := range shown {
				log.add(e, c)
			}
			before = e.Seq
			read++
		}
	}
	if log.run > 1 {
		log.steps[len(log.steps)-1].Detail += ", and perhaps more before"
	}
	return rest.Answer(wire.Log{Log: log.steps, Next: before}, nil)
}

// shownChanges returns them with the latest first.
func shownChanges(e sale.Entry) (shown []*sale.Change) {
	for i := range slices.Backward(e.Changes) {
		if hasALine(e, i) {
			shown = append(shown, &e.Changes[i])
		}
	}
	return shown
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
	run   int // how many changes the last line stands for
}

func (l *logLines) goesOnWith(c *sale.Change) bool {
	if c.Kind != sale.OrderCancelled || len(l.steps) == 0 {
		return false
	}
	last := l.steps[len(l.steps)-1]
	return last.Type == c.Kind && last.By == c.By && last.Note == c.Note
}

func (l *logLines) add(e sale.Entry, c *sale.Change) {
	if l.goesOnWith(c) {
		l.run++
		l.steps[len(l.steps)-1].Detail = counted(l.run, "order")
		return
	}
	l.run = 1
	step := wire.Step{At: wire.Time(e.At), Type: c.Kind, By: c.By, Note: c.Note, Detail: detailOf(e, c)}
	l.steps = append(l.steps, step)
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func detailOf(e sale.Entry, c *sale.Change) string {
	switch {
	case c.Kind.OfOrder():
		return string(c.Order.ID)
	case c.Kind == sale.SaleCreated:
		return "with " + counted(countItems(e), "item")
	case c.Kind == sale.StockChanged && c.Pool != nil:
		return fmt.Sprintf("pool %s: %+d, to %d", c.Pool.Name, c.Delta, c.Pool.Stock)
	case c.Kind == sale.DrawSealed:
		return "with " + counted(int(c.Draw.Lots), "lot")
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
