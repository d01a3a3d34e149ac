package sale

// Block refuses a buyer's new orders in a sale, or allows them again. Orders
// that the buyer has already stay as they are.
type Block struct {
	By      Actor
	Buyer   string
	Blocked bool
}

func (Block) needs(*Needs) {}

func (c Block) decide(b *Book) Result {
	if err := CheckName("buyer", c.Buyer); err != nil {
		return Result{Err: err}
	}
	if b.Sale.Closed {
		return Result{Err: ErrSaleClosed}
	}
	kind := BuyerUnblocked
	if c.Blocked {
		kind = BuyerBlocked
	}
	b.Changes = append(b.Changes, Change{Kind: kind, By: c.By, Buyer: c.Buyer})
	return Result{}
}
