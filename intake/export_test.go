package intake

// SetMaxBufferedOrders lowers a bound that is too large to reach in a quick test.
func (in *Intake) SetMaxBufferedOrders(orders int) {
	in.receipts.buffer.mu.Lock()
	defer in.receipts.buffer.mu.Unlock()
	in.receipts.buffer.maxOrders = orders
}

// BufferedOrders returns how many orders have no receipt yet.
func (in *Intake) BufferedOrders() int {
	in.receipts.buffer.mu.Lock()
	defer in.receipts.buffer.mu.Unlock()
	return in.receipts.buffer.orders
}
