package sale

// Request is a buyer's request for an order, before the gate has accepted or refused it.
type Request struct {
	ID          OrderID
	Buyer       string
	Lines       RequestedLines
	SentAsLines bool // the request used the "lines" field, so an error names the line that caused it
	Metadata    Metadata
	Backend     bool // the shop's backend sent the request, so hidden sales are visible to it

	Early   bool   // the backend says that the buyer is a member, who may order early
	Scopes  string // the scopes of the buyer's token, separated by spaces
	Chances int64  // the buyer's weight in a draw; 0 if not given, or [BadChances] if invalid
}

// BadChances means that the buyer's token has an invalid value in its claim "chances". Such a value causes an error
// only in a sale with a draw.
const BadChances = -1

// Reservation returns the queued order that the request asks for. The gate adds the prices, the currency, the creation
// time and the waiting-list fields.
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

// Body returns an order that contains only the metadata, the chances and the version. The gate stores these fields with
// the reservation, but never reads them.
func (r Request) Body() Order {
	return Order{Metadata: r.Metadata, Chances: max(0, r.Chances), Version: 1}
}

// Replay returns the result for a request whose order already exists. It returns [ErrKeyReused] if the request differs
// from the original request. Later changes to the order do not affect that comparison.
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
