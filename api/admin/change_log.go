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
	maxRowsPerPage    = 50
	maxEntriesPerPage = 400
)

type getLogInput struct {
	rest.SalePath
	Before int64 `query:"before" minimum:"1" doc:"The next of an earlier answer; without it, the latest"`
}

func (a *admin) getLog(ctx context.Context, in *getLogInput) (*rest.Body[wire.Log], error) {
	var log logPage
	before := cmp.Or(in.Before, math.MaxInt64)
	for read := 0; read < maxEntriesPerPage; {
		entries, err := a.store.Ledger.Log(ctx, in.Sale, before)
		if err != nil || len(entries) == 0 {
			return rest.Answer(wire.Log{Log: log.rows}, err)
		}
		for _, e := range entries {
			shown := shownChanges(e)
			if len(log.rows) >= maxRowsPerPage && len(shown) > 0 && !log.extendsLastRow(shown[0]) {
				return rest.Answer(wire.Log{Log: log.rows, Next: before}, nil)
			}
			for _, c := range shown {
				log.add(e, c)
			}
			before = e.Seq
			read++
		}
	}
	if log.lastRowChanges > 1 {
		log.rows[len(log.rows)-1].Detail += ", and perhaps more before"
	}
	return rest.Answer(wire.Log{Log: log.rows, Next: before}, nil)
}

// shownChanges returns them with the latest first.
func shownChanges(e sale.Entry) (shown []*sale.Change) {
	for i := range slices.Backward(e.Changes) {
		if isShown(e, i) {
			shown = append(shown, &e.Changes[i])
		}
	}
	return shown
}

// isShown reports whether an entry's change is shown. What came with the sale is not, nor is what
// follows from cancelling an order.
func isShown(e sale.Entry, i int) bool {
	c := &e.Changes[i]
	cameWithSale := e.Seq == 1 && c.Kind != sale.SaleCreated
	if !c.Administrative() || cameWithSale || c.Kind == sale.PaymentRefundDue {
		return false
	}
	return c.Kind != sale.StockChanged || !c.By.IsOperator() || !isWriteOff(e.Changes[i:])
}

// isWriteOff reports whether the first of the changes lowers a stock for the order that is cancelled next.
func isWriteOff(changes []sale.Change) bool {
	const maxStockChanges = sale.MaxLines * (1 + sale.MaxItemPools)
	first := &changes[0]
	for i := range min(len(changes), maxStockChanges+1) {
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

// logPage gives one line to each run of orders that were cancelled together.
type logPage struct {
	rows           []wire.Step
	lastRowChanges int // how many changes the last line stands for
}

func (l *logPage) extendsLastRow(c *sale.Change) bool {
	if c.Kind != sale.OrderCancelled || len(l.rows) == 0 {
		return false
	}
	last := l.rows[len(l.rows)-1]
	return last.Type == c.Kind && last.By == c.By && last.Note == c.Note
}

func (l *logPage) add(e sale.Entry, c *sale.Change) {
	if l.extendsLastRow(c) {
		l.lastRowChanges++
		l.rows[len(l.rows)-1].Detail = pluralize(l.lastRowChanges, "order")
		return
	}
	l.lastRowChanges = 1
	step := wire.Step{At: wire.Time(e.At), Type: c.Kind, By: c.By, Note: c.Note, Detail: detailOf(e, c)}
	l.rows = append(l.rows, step)
}

func pluralize(n int, noun string) string {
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
		return "with " + pluralize(countItems(e), "item")
	case c.Kind == sale.StockChanged && c.Pool != nil:
		return fmt.Sprintf("pool %s: %+d, to %d", c.Pool.Name, c.Delta, c.Pool.Stock)
	case c.Kind == sale.DrawSealed:
		return "with " + pluralize(int(c.Draw.Lots), "lot")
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
