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

// These constants limit one page of the change log. maxRowsPerPage limits the rows that are shown, and
// maxEntriesPerPage limits the journal entries that are read. The second limit is needed because many journal entries
// can be merged into one row. For example, one row can summarise thousands of cancellations.
const (
	maxRowsPerPage    = 50
	maxEntriesPerPage = 400
)

//nolint:lll // A struct tag cannot be split over several lines.
type getLogInput struct {
	rest.SalePath
	Before int64 `query:"before" minimum:"1" doc:"To get older changes, set this to the value of the field 'next' in the previous response. Leave it out to get the newest changes."`
}

func (a *admin) getLog(ctx context.Context, in *getLogInput) (*rest.Body[wire.Log], error) {
	var log logPage
	before := cmp.Or(in.Before, math.MaxInt64)
	for read := 0; read < maxEntriesPerPage; {
		entries, err := a.store.Ledger.AdminLog(ctx, in.Sale, before)
		if err != nil || len(entries) == 0 {
			return rest.Respond(wire.Log{Log: log.rows}, err)
		}
		for _, e := range entries {
			shown := shownChanges(e)
			if len(log.rows) >= maxRowsPerPage && len(shown) > 0 && !log.extendsLastRow(shown[0]) {
				return rest.Respond(wire.Log{Log: log.rows, Next: before}, nil)
			}
			for _, c := range shown {
				log.add(e, c)
			}
			before = e.Seq
			read++
		}
	}
	if log.lastRowChanges > 1 {
		log.rows[len(log.rows)-1].Detail += " (the next page may show more)"
	}
	return rest.Respond(wire.Log{Log: log.rows, Next: before}, nil)
}

// shownChanges returns the changes of a journal entry that appear in the change log, newest first.
func shownChanges(e sale.Entry) (shown []*sale.Change) {
	for i := range slices.Backward(e.Changes) {
		if isShown(e, i) {
			shown = append(shown, &e.Changes[i])
		}
	}
	return shown
}

// isShown reports whether the change at index i of the journal entry appears in the change log. The log leaves out:
//   - a change to an order, unless an operator made the change;
//   - the creation of the sale's initial items and pools;
//   - a change that marks a payment as needing a refund;
//   - a stock reduction that is caused by cancelling an order.
func isShown(e sale.Entry, i int) bool {
	c := &e.Changes[i]
	cameWithSale := e.Seq == 1 && c.Kind != sale.SaleCreated
	if !c.Administrative() || cameWithSale || c.Kind == sale.PaymentRefundDue {
		return false
	}
	return c.Kind != sale.StockChanged || !c.By.IsOperator() || !isWriteOff(e.Changes[i:])
}

// isWriteOff reports whether changes[0] is a write-off. An operator can cancel an order without putting its units back
// on sale. The stock is then reduced, and that reduction is a write-off. In the journal, the write-off comes directly
// before the cancellation, and has the same operator and note.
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

// logPage collects the rows of one page of the change log. Consecutive cancellations with the same actor and note are
// merged into one row.
type logPage struct {
	rows           []wire.Step
	lastRowChanges int // the number of changes that were merged into the last row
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
	case c.Kind.HasOrder():
		return string(c.Order.ID)
	case c.Kind == sale.SaleCreated:
		return "with " + pluralize(countItems(e), "item")
	case c.Kind == sale.StockChanged && c.Pool != nil:
		return fmt.Sprintf("pool %s: %+d, to %d", c.Pool.Name, c.Delta, c.Pool.Stock)
	case c.Kind == sale.EventSkipped:
		return c.Reference
	case c.Kind == sale.BuyersErased:
		return "in " + pluralize(int(c.Delta), "order")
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
