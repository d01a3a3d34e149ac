package sale

// Close closes out a sale whose gate, at this position, had seen it end and had
// nothing pending. If anything has happened since, that may no longer hold, so
// it does nothing and the closer looks again.
type Close struct{ At Position }

func (Close) needs(*Needs) {}

func (c Close) decide(w *WorkingSet) Result {
	changed := w.Sale.Head != c.At || len(w.Changes) > 0
	if changed || !w.Sale.MayClose() {
		return Result{Repeat: true}
	}
	w.Sale.Closed = true
	w.Changes = append(w.Changes, Change{Kind: SaleClosed, By: ByWorker})
	return Result{}
}

// MayClose reports whether the ledger has nothing left to do for a sale that has ended.
func (s Sale) MayClose() bool {
	nothingOpen := s.Totals.Unpaid == 0 && s.Totals.Waiting == 0
	return nothingOpen && !s.Closed && !s.Restored && !s.AwaitsSealing() && !s.AwaitsPlaces()
}

// CheckDeletion returns why a sale that has had orders cannot be deleted, or nil.
func (s Sale) CheckDeletion(confirmed, eventsUndelivered bool) error {
	switch {
	case !s.Closed:
		return Errorf(WrongStatus, "the sale has had orders; end it, and delete it once it has closed")
	case s.Totals.RefundDueMinor != Sum{}:
		return Errorf(WrongStatus, "the sale has refunds due; pay them back first")
	case eventsUndelivered:
		return Errorf(WrongStatus, "the webhook has not taken all of the sale's events")
	case !confirmed:
		return Errorf(WrongStatus, "the sale's orders and payments would go with it; confirm with its slug")
	}
	return nil
}
