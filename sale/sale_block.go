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
	w.Blocked[c.Buyer] = c.Blocked
	w.blockOnWaitlist(c.Buyer)
	return Result{}
}

// UpdateBlock updates a buyer's waiting orders after the buyer has been blocked or unblocked in all sales.
type UpdateBlock struct{ Buyer string }

func (c UpdateBlock) needs(n *Needs) { n.Buyers = append(n.Buyers, c.Buyer) }

func (c UpdateBlock) decide(w *WorkingSet) Result {
	w.blockOnWaitlist(c.Buyer)
	return Result{}
}

func (w *WorkingSet) isBlocked(buyer string) bool {
	return w.Blocked[buyer] || w.BlockedEverywhere[buyer]
}

// BuyerHash is a hash of a buyer's ID that is the same in all sales.
type BuyerHash [16]byte

// HashBuyer returns the hash of a buyer's ID.
func HashBuyer(buyer string) BuyerHash {
	digest := hash(buyer)
	return BuyerHash(digest[:])
}
