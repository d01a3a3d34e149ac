package sale

// Block blocks or unblocks a buyer in a sale. A blocked buyer cannot place new orders. The buyer's existing orders
// remain, but the buyer's orders on the waiting list get no units.
type Block struct {
	By      Actor
	Buyer   string
	Blocked bool
}

func (c Block) needs(n *Needs) { n.Buyers = append(n.Buyers, c.Buyer) }

func (c Block) decide(w *WorkingSet) Result {
	if err := CheckName("buyer", c.Buyer); err != nil {
		return Result{Err: err}
	}
	if w.Sale.Closed {
		return Result{Err: ErrSaleClosed}
	}
	if w.Blocked[c.Buyer] == c.Blocked {
		return Result{Repeat: true}
	}
	kind := BuyerUnblocked
	if c.Blocked {
		kind = BuyerBlocked
	}
	w.Changes = append(w.Changes, Change{Kind: kind, By: c.By, Buyer: c.Buyer})
	w.blockOnWaitlist(c.Buyer, c.Blocked)
	return Result{}
}
