// Package audit checks that a sale's orders, counters, journal and gate agree.
//
// The audit takes no locks. It reads the ledger in one database snapshot. The gate keeps changing during the audit, so
// the audit works on a copy of the gate. The copy says which journal entry the gate applied last. The audit compares
// the copy with the journal up to that entry.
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
	reachedGate bool // true once the audit has read the journal up to the gate's last applied entry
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
	// The draw is recomputed before the database snapshot starts. Recomputing a large draw is slow. If the snapshot
	// were already open, its idle connection could time out.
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

// recomputeDraw computes the places of the draw from the published list of participants and the published secret. It
// returns an empty result if the draw has not been made yet.
func (a *audit) recomputeDraw(ctx context.Context, l *ledger.Ledger) (drawn publishedDraw, err error) {
	current, err := l.Sale(ctx, a.slug)
	if errors.Is(err, codec.ErrMalformed) {
		return drawn, nil // Run will get the same error from the database snapshot, and will report the error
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

// checkReceipts reports unreadable receipts. Checking the oldest receipts is enough. Workers soon record and delete all
// readable receipts, so the unreadable receipts become the oldest.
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

// checkJournal rebuilds the sale's state from the whole journal, entry by entry. When checkJournal reaches the entry
// that the gate applied last, it compares the gate with the rebuilt state.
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
