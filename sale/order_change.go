package sale

// ChangeLines replaces an order's lines atomically. Stock and limits are checked only for quantities that increase. For
// example, two items share a pool (a common stock) that is sold out. A buyer can still swap one item for the other,
// because the swap needs no extra units from the pool.
//
// A waiting order keeps its position on the waiting list. That order holds no units, so its stock is not checked.
type ChangeLines struct {
	ID      OrderID
	By      Actor
	Lines   RequestedLines
	Version int64 // the order's version that the caller last read, for optimistic locking
}

// Commands returns the commands that change the order. If the order is still queued (not in the ledger yet), the list
// starts with a command that writes the order into the ledger.
func (c ChangeLines) Commands(o Order) []Command {
	c.ID = o.ID
	if o.Status == Queued && c.Version == o.Version {
		// Writing the order into the ledger adds 1 to its version. Add 1 to the expected version too, so that the
		// command does not fail with a version conflict.
		c.Version++
	}
	return RecordedFirst(o, c)
}

func (c ChangeLines) needs(n *Needs) {
	n.Orders = append(n.Orders, c.ID)
	for _, requested := range c.Lines {
		n.SKUs = append(n.SKUs, requested.SKU)
	}
	n.changes = append(n.changes, c)
	n.takesUnits = true
	n.mayBypassWaitlist = true
}

func (c ChangeLines) decide(w *WorkingSet) Result {
	o, ok := w.Orders[c.ID]
	switch {
	case !ok:
		return Result{Err: ErrOrderNotFound}
	case !o.Status.Counts():
		const detail = "the order is %s; only a waiting, unpaid or confirmed order can be changed"
		return Result{Err: Errorf(WrongStatus, detail, o.Status)}
	case c.Lines.matches(o.Lines):
		return Result{Order: o, Repeat: true}
	case c.Version != o.Version:
		return Result{Err: errOrderChanged(o, c.Version)}
	case len(c.Lines) > max(len(o.Lines), int(w.Sale.MaxLines)):
		return Result{Err: TooManyLines(w.Sale.MaxLines)}
	}
	lines, err := w.priceLines(c.Lines, o.Lines)
	if err != nil {
		return Result{Err: err}
	}
	if err := w.checkChange(o, lines); err != nil {
		return Result{Err: err}
	}
	if o.wasPaid() {
		o.addToBalance(lines.Total() - o.Total())
	}
	o.setLines(lines)
	result := w.put(Change{Kind: OrderChanged, By: c.By, Note: lines.String(), Order: o})
	return w.confirmIfCovered(result.Order, c.By)
}

func errOrderChanged(o Order, expectedVersion int64) error {
	const detail = "the order is at version %d, not %d; read it again before you change it"
	return Errorf(OrderVersionChanged, detail, o.Version, expectedVersion)
}

// checkChange returns an error if the order may not get the given lines.
func (w *WorkingSet) checkChange(o Order, lines Lines) error {
	if o.Status != Waiting {
		if refusal := w.checkStockAndLimits(&o, lines, o.Lines, LastPriority()); refusal != nil {
			return refusal
		}
		return w.checkEscrow(w.orderDemand(&o, lines, o.Lines))
	}
	if refusal := w.checkLimits(&o, lines, o.Lines); refusal != nil {
		return refusal
	}
	if !w.waitlistHasRoomFor(lines) {
		return Errorf(SoldOut, "the waiting list has no room for another combination of items and quantities")
	}
	return w.checkEscrow(w.waitingDemand(&o, lines, o.Lines))
}

// setLines replaces the order's lines, and remembers the lines of the original order request.
func (o *Order) setLines(lines Lines) {
	if o.FirstLines == nil {
		o.FirstLines = o.Lines
	}
	o.Lines = lines
}

// priceLines returns the requested lines with their unit prices. An item that is already in the order keeps its
// original price, and a new item gets the current price.
func (w *WorkingSet) priceLines(requestedLines RequestedLines, current Lines) (Lines, error) {
	lines := make(Lines, len(requestedLines))
	for i, requested := range requestedLines {
		item := w.Items[requested.SKU]
		if item == nil {
			return nil, ErrItemNotFound.ForSKU(requested.SKU)
		}
		before := current.Of(requested.SKU)
		lines[i] = Line{SKU: requested.SKU, Quantity: requested.Quantity, Price: item.Price}
		if before.Quantity > 0 {
			lines[i].Price = before.Price
		}
		increases := requested.Quantity > before.Quantity
		switch {
		case increases && w.Sale.Paused && !w.Sale.Closed:
			return nil, ErrSalePaused
		case increases && item.Paused && !w.Sale.Closed:
			return nil, ErrItemPaused.ForSKU(requested.SKU)
		case !requested.acceptsPrice(lines[i].Price):
			return nil, PriceMismatch(lines[i].Price).ForSKU(requested.SKU)
		}
	}
	return lines, nil
}
