package sale

// Amend gives an order other lines in one step. Only what rises is checked, so a swap within a full pool works.
type Amend struct {
	ID      OrderID
	By      Actor
	Lines   Wishes
	Version int64 // of the order, as the caller has seen it
}

// Commands returns the commands that change the order, which may still be queued.
func (c Amend) Commands(o Order) []Command {
	c.ID = o.ID
	if o.Status == Queued && c.Version == o.Version {
		c.Version++ // recording the order raises its version, but is nobody else's change
	}
	return RecordedFirst(o, c)
}

func (c Amend) needs(n *Needs) {
	n.Orders = append(n.Orders, c.ID)
	for _, wish := range c.Lines {
		n.SKUs = append(n.SKUs, wish.SKU)
	}
	n.takesHolds = true
	n.mayJump = true
}

func (c Amend) decide(b *Book) Result {
	o, ok := b.Orders[c.ID]
	switch {
	case !ok:
		return Result{Err: ErrOrderNotFound}
	case o.Status != Unpaid && o.Status != Confirmed:
		const detail = "the order is %s; only an unpaid or confirmed order can be changed"
		return Result{Err: Errorf(WrongStatus, detail, o.Status)}
	case c.Lines.metBy(o.Lines):
		return Result{Order: o, Repeat: true}
	case c.Version != o.Version:
		const detail = "the order is at version %d, not %d; read it again before you change it"
		return Result{Err: Errorf(ChangedSince, detail, o.Version, c.Version)}
	case len(c.Lines) > max(len(o.Lines), int(b.Sale.MaxLines)):
		return Result{Err: TooManyLines(b.Sale.MaxLines)}
	}
	lines, err := b.priced(c.Lines, o.Lines)
	if err != nil {
		return Result{Err: err}
	}
	if refusal := b.obstacle(o.Buyer, lines, o.Lines, Hindmost()); refusal != nil {
		return Result{Err: refusal}
	}
	if err := b.checkEscrow(b.demandOfOrder(o.Buyer, lines, o.Lines)); err != nil {
		return Result{Err: err}
	}

	if o.FirstLines == nil {
		o.FirstLines = o.Lines
		o.LetOff = o.underpaid()
	}
	o.Lines = lines
	result := b.put(Change{Kind: OrderChanged, By: c.By, Note: lines.String(), Order: o})
	return b.settleIfCovered(result.Order, c.By)
}

// priced returns the lines that are asked for. An item that the order has keeps its price.
func (b *Book) priced(wishes Wishes, had Lines) (Lines, error) {
	lines := make(Lines, len(wishes))
	for i, wish := range wishes {
		item := b.Items[wish.SKU]
		if item == nil {
			return nil, ErrItemNotFound.About(wish.SKU)
		}
		before := had.Of(wish.SKU)
		lines[i] = Line{SKU: wish.SKU, Quantity: wish.Quantity, Price: item.Price}
		if before.Quantity > 0 {
			lines[i].Price = before.Price
		}
		rises := wish.Quantity > before.Quantity
		switch {
		case rises && b.Sale.Paused && !b.Sale.Closed:
			return nil, ErrSalePaused
		case rises && item.Paused && !b.Sale.Closed:
			return nil, ErrItemPaused.About(wish.SKU)
		case !wish.takes(lines[i].Price):
			return nil, OtherPrice(lines[i].Price).About(wish.SKU)
		}
	}
	return lines, nil
}
