package intake

// SetMaxBufferedOrders lowers the limit on the number of orders that the door buffers in memory. Reaching the real
// limit would make a test too slow.
func (in *Intake) SetMaxBufferedOrders(orders int) {
	in.receipts.buffer.mu.Lock()
	defer in.receipts.buffer.mu.Unlock()
	in.receipts.buffer.maxOrders = orders
}

// BufferedOrders returns the number of accepted orders whose receipts are still only in the door's memory.
func (in *Intake) BufferedOrders() int {
	in.receipts.buffer.mu.Lock()
	defer in.receipts.buffer.mu.Unlock()
	return in.receipts.buffer.orders
}
