package sale

// The Close command closes a sale permanently. Before a worker sends the command, the worker checks that the sale has
// ended and that all accepted orders are recorded in the ledger. The field At identifies the newest journal entry at
// the time of this check. If the sale has changed since the check, the command does nothing, and the worker checks
// again.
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

// MayClose reports whether an ended sale may be closed. The sale must have no unpaid or waiting orders and no
// unfinished draw, and must not be paused because of a database restore.
func (s Sale) MayClose() bool {
	nothingOpen := s.Totals.Unpaid == 0 && s.Totals.Waiting == 0
	return nothingOpen && !s.Closed && !s.Restored && !s.AwaitsSealing() && !s.AwaitsPlaces()
}

// CheckDeletion returns an error if the sale may not be deleted. Call CheckDeletion only if the sale has had orders.
func (s Sale) CheckDeletion(confirmed, eventsUndelivered bool) error {
	switch {
	case !s.Closed:
		return Errorf(WrongStatus, "the sale has had orders and is not closed; end it and wait until it closes")
	case s.Totals.RefundDueMinor != Sum{}:
		return Errorf(WrongStatus, "the sale has refunds due; refund those payments before you delete the sale")
	case eventsUndelivered:
		return Errorf(WrongStatus, "some of the sale's events have not been delivered to the webhook yet")
	case !confirmed:
		const detail = "deleting the sale also deletes its orders and payments; " +
			"to confirm, pass the sale's slug in the query parameter 'confirm' or in the flag --confirm"
		return Errorf(WrongStatus, detail)
	}
	return nil
}
