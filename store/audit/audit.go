// Package audit checks that a sale's orders, counters, journal and gate agree.
//
// It takes no lock. The ledger is read in one snapshot, and the gate, which moves
// on meanwhile, is compared with the journal as it was at the gate's own position.
package audit

import (
	"context"
	"errors"
	"fmt"
	"time"

	"doorbuster/internal/codec"
	"doorbuster/sale"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

// maxProblems bounds a report. One fault can show in every order.
const maxProblems = 100

type audit struct {
	gate     *gate.Gate
	slug     string
	view     gate.View
	viewed   time.Time
	snapshot *ledger.Snapshot
	replay   *replay
	problems []string
}

// Run audits one sale, and returns a sentence for each problem.
func Run(ctx context.Context, l *ledger.Ledger, g *gate.Gate, slug string) (problems []string, err error) {
	if !sale.ValidSlug(slug) {
		return nil, sale.ErrSaleNotFound
	}
	a := &audit{gate: g, slug: slug, viewed: time.Now()}
	// The gate is read first, so that its position lies within the snapshot.
	if a.view, err = g.LookWithItems(ctx, slug); gate.Broken(err) {
		a.report("the gate cannot be read: %v", err)
	} else if err != nil {
		return nil, err
	}
	err = l.Snapshot(ctx, slug, func(s *ledger.Snapshot) error {
		a.snapshot, a.replay = s, newReplay(a.report)
		if err := a.checkJournal(ctx); err != nil {
			return err
		}
		return a.checkRows(ctx)
	})
	if err == nil && a.view.Phase.Whole() {
		err = a.inspect(ctx, nil)
	}
	if errors.Is(err, codec.ErrMalformed) || gate.Broken(err) {
		a.report("stored data cannot be read: %v", err)
		err = nil
	}
	return a.problems, err
}

func (a *audit) report(format string, args ...any) {
	switch {
	case len(a.problems) < maxProblems:
		a.problems = append(a.problems, fmt.Sprintf(format, args...))
	case len(a.problems) == maxProblems:
		a.problems = append(a.problems, "there are more problems than these")
	}
}

func (a *audit) checkJournal(ctx context.Context) error {
	s, r := a.snapshot.Sale, a.replay
	met := false
	for {
		entries, err := a.snapshot.Entries(ctx, r.head.Seq)
		if err != nil {
			return err
		}
		if len(entries) == 0 {
			break
		}
		for _, e := range entries {
			if a.view.Phase.Whole() && e.Seq == a.view.Seq+1 && a.viewed.Sub(e.At) > maxLag {
				a.report("the gate lacks entry %d, which is %v old; is a worker running?", e.Seq, a.viewed.Sub(e.At).Round(time.Second))
			}
			if r.apply(e); a.view.Phase.Whole() && e.Position == a.view.Position {
				met = true
				a.checkGate()
			}
		}
	}
	if r.head != s.Head || r.settings != s.Settings || r.closed != s.Closed || len(r.items) != len(a.snapshot.Items) {
		a.report("the sale's row, at entry %d, is not what its journal of %d entries leads to", s.Head.Seq, r.head.Seq)
	}
	switch {
	case a.view.Phase.Whole() && !met:
		a.report("the gate is at entry %d, which is not the journal's", a.view.Seq)
	case !a.view.Phase.Whole() && !s.Closed:
		a.report("the gate is not ready, so the sale takes no orders until a worker has rebuilt it")
	}
	return nil
}

// checkRows recounts everything from the orders' rows.
func (a *audit) checkRows(ctx context.Context) error {
	var totals sale.Totals
	held, usage := map[string]*sale.Stocked{}, a.replay.usage.blank()
	for _, item := range a.snapshot.Items {
		held[item.SKU] = &sale.Stocked{Item: item.Item, Rank: item.Rank}
	}
	err := a.snapshot.Scan(ctx, func(page []ledger.Recorded) error {
		for _, o := range page {
			if totals.Count(o.Order, 1); held[o.SKU] != nil {
				held[o.SKU].Count(o.Order, 1)
			}
			if usage.count(o.Order, 1); !a.replay.has(o.Order) {
				a.report("the row of order %s is not as the journal has it", o.ID)
			}
		}
		return a.checkGateOrders(ctx, page)
	})
	if err != nil {
		return err
	}
	if s := a.snapshot; totals != s.Sale.Totals || s.Rows != totals.Orders() || int64(len(a.replay.orders)) != s.Rows {
		a.report("the sale's totals are %+v, but its %d rows come to %+v, and its journal has %d orders",
			s.Sale.Totals, s.Rows, totals, len(a.replay.orders))
	}
	if !usage.equal(a.replay.usage) {
		a.report("buyers' usage by the rows is not their usage by the journal")
	}
	for _, item := range a.snapshot.Items {
		rows, journal := held[item.SKU], a.replay.items[item.SKU]
		switch {
		case rows.Available() < 0:
			a.report("item %q is oversold: orders hold %d of a stock of %d", item.SKU, rows.Unpaid+rows.Confirmed, item.Stock)
		case *rows != item:
			a.report("item %q counts %d unpaid and %d confirmed units, but its orders hold %d and %d",
				item.SKU, item.Unpaid, item.Confirmed, rows.Unpaid, rows.Confirmed)
		case journal == nil || journal.Item != item.Item:
			a.report("item %q has a stock or terms that the journal does not give it", item.SKU)
		}
	}
	return nil
}
