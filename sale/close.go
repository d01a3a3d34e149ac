package sale

// Close closes out a sale whose gate, at this position, had seen it end and had
// nothing pending. If anything has happened since, that may no longer hold, so
// it does nothing and the closer looks again.
type Close struct{ At Position }

func (Close) needs(*Needs) {}

func (c Close) decide(w *WorkingSet) Result {
	movedOn := w.Sale.Head != c.At || len(w.Changes) > 0
	if movedOn || !w.Sale.MayClose() {
		return Result{Repeat: true}
	}
	w.Sale.Closed = true
	w.Changes = append(w.Changes, Change{Kind: SaleClosed, By: ByWorker})
	return Result{}
}

// MayClose reports whether the ledger has nothing left to do for a sale that has ended.
func (s Sale) MayClose() bool {
	settled := s.Totals.Unpaid == 0 && s.Totals.Waiting == 0
	return settled && !s.Closed && !s.Restored && !s.AwaitsSealing() && !s.AwaitsPlaces()
}
