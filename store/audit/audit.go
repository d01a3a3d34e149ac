// Package audit checks that a sale's orders, counters, journal and gate agree.
//
// The audit takes no locks. It reads the ledger in one database snapshot. The gate keeps changing meanwhile, so the
// audit reads it once and notes its last applied journal entry. The audit then compares that copy of the gate with the
// journal up to the noted entry.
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

// maxProblems limits the length of a report, because one fault can cause a problem in every order.
const maxProblems = 100

type audit struct {
	gate        *gate.Gate
	slug        string
	view        gate.View
	viewedAt    time.Time
	snapshot    *ledger.Snapshot
	replay      *replay
	reachedGate bool // true once the replay has reached the last journal entry that the gate had applied
	problems    []string
}

// Run audits one sale, and returns a sentence for each problem.
func Run(ctx context.Context, l *ledger.Ledger, g *gate.Gate, slug string) (problems []string, err error) {
	if !sale.ValidSlug(slug) {
		return nil, sale.ErrSaleNotFound
	}
	a := &audit{gate: g, slug: slug, viewedAt: time.Now()}
	// The gate is read before the database snapshot starts, so the snapshot contains every journal entry that the gate
	// has applied.
	a.view, err = g.ViewWithItems(ctx, slug)
	if gate.Damaged(err) {
		a.report("the sale's gate in Redis cannot be read: %v", err)
	} else if err != nil {
		return nil, err
	}
	// The draw is recomputed before the database snapshot starts. A large draw takes a long time, and the snapshot's
	// idle connection could time out meanwhile.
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

// recomputeDraw computes the places of the draw from the published list and secret. It returns an empty result if the
// draw has not been made yet.
func (a *audit) recomputeDraw(ctx context.Context, l *ledger.Ledger) (drawn publishedDraw, err error) {
	current, err := l.Sale(ctx, a.slug)
	if errors.Is(err, codec.ErrMalformed) {
		return drawn, nil // Run gets the same error when it reads the snapshot, and reports it then
	}
	if err != nil || !current.Draw.Sealed() {
		return drawn, err
	}
	drawn.Draw = current.Draw
	drawn.list, drawn.places, err = l.ReadDrawResult(ctx, current)
	if errors.Is(err, codec.ErrMalformed) {
		a.report("%v", err)
		return drawn, nil
	}
	return drawn, err
}

// checkReceipts reports unreadable receipts. It needs to read only the oldest receipts. Workers delete each receipt
// that they record, so an unreadable receipt soon becomes one of the oldest.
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
		a.problems = append(a.problems, "the audit found more problems, which are not listed")
	}
}

// checkJournal replays the whole journal. When the replay reaches the last journal entry that the gate has applied,
// checkJournal compares the gate with the replayed state.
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
		a.report("the sale's row in MySQL (at journal entry %d) does not match the sale's journal (%d entries)",
			s.Head.Seq, r.head.Seq)
	}
	switch {
	case a.view.Phase.Complete() && !a.reachedGate:
		a.report("the gate has applied a journal entry %d that is not in the sale's journal in MySQL", a.view.Seq)
	case !a.view.Phase.Complete() && !s.Closed:
		a.report("the gate is not ready, so the sale accepts no orders until a worker has rebuilt the gate")
	}
	return nil
}
