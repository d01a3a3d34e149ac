package intake

// HoldAtMost lowers a bound that is too large to reach in a quick test.
func (in *Intake) HoldAtMost(orders int) {
	in.receipts.held.mu.Lock()
	defer in.receipts.held.mu.Unlock()
	in.receipts.held.maxOrders = orders
}

// HeldOrders returns how many orders have no receipt yet.
func (in *Intake) HeldOrders() int {
	in.receipts.held.mu.Lock()
	defer in.receipts.held.mu.Unlock()
	return in.receipts.held.orders
}
