package sale

// Request is a buyer's wish for an order, before the gate has seen it.
type Request struct {
	ID          OrderID
	Buyer       string
	Lines       RequestedLines
	SentAsLines bool // it came with lines, so a refusal says which of them is meant
	Metadata    Metadata
	Backend     bool // sent by the shop, from which no sale is hidden

	Early   bool   // the backend says that the buyer is a member
	Scopes  string // of the buyer's token, with spaces between them
	Chances int64  // 0 unless given, or [BadChances]
}

// BadChances stands for a token's claim that is no number of chances. It matters only in a sale with a draw.
const BadChances = -1

// Reservation returns the order that the request asks for. The gate adds its prices, currency and time, and
// what concerns the line.
func (r Request) Reservation() Order {
	lines := make(Lines, len(r.Lines))
	for i, requested := range r.Lines {
		lines[i] = Line{SKU: requested.SKU, Quantity: requested.Quantity}
	}
	o := r.Body()
	o.ID = r.ID
	o.Buyer = r.Buyer
	o.Lines = lines
	o.Status = Queued
	return o
}

// Body returns those parts of the reservation that the gate does not look into.
func (r Request) Body() Order {
	return Order{Metadata: r.Metadata, Chances: max(0, r.Chances), Version: 1}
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
	if !r.Lines.matches(lines) || !sameMetadata {
		return Result{Err: ErrKeyReused}
	}
	return Result{Order: o, Repeat: true}
}
