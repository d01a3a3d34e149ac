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
	gate        *gate.Gate
	slug        string
	view        gate.View
	viewedAt    time.Time
	snapshot    *ledger.Snapshot
	replay      *replay
	reachedGate bool // the replay has passed the gate's position
	problems    []string
}

// Run audits one sale, and returns a sentence for each problem.
func Run(ctx context.Context, l *ledger.Ledger, g *gate.Gate, slug string) (problems []string, err error) {
	if !sale.ValidSlug(slug) {
		return nil, sale.ErrSaleNotFound
	}
	a := &audit{gate: g, slug: slug, viewedAt: time.Now()}
	// The gate is read first, so that its position lies within the snapshot.
	a.view, err = g.ViewWithItems(ctx, slug)
	if gate.Damaged(err) {
		a.report("the gate cannot be read: %v", err)
	} else if err != nil {
		return nil, err
	}
	// Working out a large draw may take longer than a snapshot may be left unused.
	drawn, err := a.recomputeDraw(ctx, l)
	if err != nil {
		return nil, err
	}
	err = l.Snapshot(ctx, slug, func(s *ledger.Snapshot) error {
		a.snapshot = s
		if s.Sale.Draw.ListHash != drawn.ListHash {
			return errJustDrawn
		}
		a.replay = newReplay(a.report)
		a.replay.published = drawn
		if err := a.checkJournal(ctx); err != nil {
			return err
		}
		if err := a.checkRows(ctx); err != nil {
			return err
		}
		return a.inspect(ctx, nil)
	})
	if errors.Is(err, errJustDrawn) {
		return Run(ctx, l, g, slug)
	}
	if errors.Is(err, codec.ErrMalformed) {
		a.report("stored data cannot be read: %v", err)
		return a.problems, nil
	}
	if err != nil {
		return nil, err
	}
	err = a.checkReceipts(ctx, l)
	return a.problems, err
}

var errJustDrawn = errors.New("the draw has just been made")

// recomputeDraw works out the places from what is published, if the sale has had its draw.
func (a *audit) recomputeDraw(ctx context.Context, l *ledger.Ledger) (drawn publishedDraw, err error) {
	current, err := l.Sale(ctx, a.slug)
	if errors.Is(err, codec.ErrMalformed) {
		return drawn, nil // the snapshot meets it again
	}
	if err != nil || !current.Draw.Sealed() {
		return drawn, err
	}
	drawn.Draw = current.Draw
	drawn.list, drawn.places, err = l.OpenDraw(ctx, current)
	if errors.Is(err, codec.ErrMalformed) {
		a.report("%v", err)
		return drawn, nil
	}
	return drawn, err
}

// checkReceipts reads the oldest receipts, among which are any that workers have had to leave.
func (a *audit) checkReceipts(ctx context.Context, l *ledger.Ledger) error {
	receipts, err := l.OldestReceipts(ctx, a.slug)
	for _, r := range receipts {
		if _, err := r.Read(); err != nil {
			a.report("%v", err)
		}
	}
	return err
}

func (a *audit) report(format string, args ...any) {
	switch {
	case len(a.problems) < maxProblems:
		a.problems = append(a.problems, fmt.Sprintf(format, args...))
	case len(a.problems) == maxProblems:
		a.problems = append(a.problems, "there are more problems than these")
	}
}

// checkJournal replays the journal, and compares the gate with it on the way.
func (a *audit) checkJournal(ctx context.Context) error {
	r := a.replay
	for {
		entries, err := a.snapshot.Entries(ctx, r.head.Seq)
		if err != nil {
			return err
		}
		if len(entries) == 0 {
			break
		}
		for _, e := range entries {
			r.apply(e)
			a.checkGateAt(e)
		}
	}

	s := a.snapshot.Sale
	sameStocks := len(r.Items) == len(a.snapshot.Items) && len(r.Pools) == len(a.snapshot.Pools)
	if r.head != s.Head || r.settings != s.Settings || r.closed != s.Closed || r.draw != s.Draw || !sameStocks {
		a.report("the sale's row, at entry %d, is not what its journal of %d entries leads to", s.Head.Seq, r.head.Seq)
	}
	switch {
	case a.view.Phase.Complete() && !a.reachedGate:
		a.report("the gate is at entry %d, which is not the journal's", a.view.Seq)
	case !a.view.Phase.Complete() && !s.Closed:
		a.report("the gate is not ready, so the sale takes no orders until a worker has rebuilt it")
	}
	return nil
}
