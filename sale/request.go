package sale

// Request is a buyer's wish for an order, before the gate has seen it.
type Request struct {
	ID       OrderID
	Buyer    string
	Lines    Wishes
	Listed   bool // it came with lines, so a refusal says which of them is meant
	Metadata Metadata
	Backend  bool // sent by the shop, from which no sale is hidden
}

// Reservation returns the order that the request asks for. The gate adds its prices, currency and time.
func (r Request) Reservation() Order {
	lines := make(Lines, len(r.Lines))
	for i, wish := range r.Lines {
		lines[i] = Line{SKU: wish.SKU, Quantity: wish.Quantity}
	}
	return Order{ID: r.ID, Buyer: r.Buyer, Lines: lines, Metadata: r.Metadata, Status: Queued, Version: 1}
}

// Replay answers a request whose id already belongs to an order. It is compared with the request that made
// the order, whatever has been changed since.
func (r Request) Replay(o Order) Result {
	lines := o.Lines
	if o.FirstLines != nil {
		lines = o.FirstLines
	}
	sameMetadata := r.Metadata == o.Metadata
	if o.FirstMetadata != "" {
		sameMetadata = r.Metadata.digest() == o.FirstMetadata
	}
	if !r.Lines.metBy(lines) || !sameMetadata {
		return Result{Err: ErrKeyReused}
	}
	return Result{Order: o, Repeat: true}
}
