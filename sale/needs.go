package sale

// Needs lists what must be in a [Book] for a batch of commands, beside the sale's pools and the
// items of each order that it names.
type Needs struct {
	Orders    []OrderID
	SKUs      []string
	StockKeys []string
	Pulse     bool

	takesHolds bool
	setsLimits bool
}

// AddItemsOf adds the items of an order's lines.
func (n *Needs) AddItemsOf(o Order) {
	for _, line := range o.Lines {
		n.SKUs = append(n.SKUs, line.SKU)
	}
}

// NeedsOf returns what the commands touch.
func NeedsOf(commands []Command) Needs {
	n := Needs{Orders: make([]OrderID, 0, len(commands))}
	for _, c := range commands {
		c.needs(&n)
	}
	return n
}

// ChecksLimits reports whether a limit of the book's sale or items will be checked.
// If so, the book must have every order of the named orders' buyers.
func (n Needs) ChecksLimits(b *Book) bool {
	if !n.takesHolds {
		return false
	}
	if n.setsLimits || b.Sale.LimitPerBuyer > 0 {
		return true
	}
	for _, item := range b.Items {
		if item.LimitPerBuyer > 0 {
			return true
		}
	}
	return false
}
