package sale

// Request is a buyer's request for an order, before the gate has accepted or refused it.
type Request struct {
	ID          OrderID
	Buyer       string
	Lines       RequestedLines
	SentAsLines bool // the request used the "lines" field, so errors include the SKU of the bad line
	Metadata    Metadata
	Backend     bool // the request is from the shop's backend, which can see hidden sales

	Early   bool   // the shop's backend has given the buyer early access to the sale
	Scopes  string // the scopes of the buyer's token, separated by spaces
	Chances int64  // the buyer's weight in a draw; 0 if not given, or [BadChances] if invalid

	Identification
	BlockedEverywhere bool // an operator has blocked the buyer in all sales
}

// BadChances means that the buyer's token has an invalid value in its claim "chances". Such a value causes an error
// only in a sale with a draw.
const BadChances = -1

// The Reservation method converts the request to an order with the status Queued. The gate later adds the prices, the
// currency, the creation time, the identities and the waiting-list fields to the order.
func (r Request) Reservation() Order {
	o := r.Body()
	o.ID = r.ID
	o.Buyer = r.Buyer
	o.Lines = r.Lines.withoutPrices()
	o.Status = Queued
	return o
}

// The Body method returns an order in which only Metadata, Chances and Version are set. When the gate accepts the
// order, the gate stores these fields but never reads them.
func (r Request) Body() Order {
	return Order{Metadata: r.Metadata, Chances: max(0, r.Chances), Version: 1}
}

// Replay returns the result for a repeated order request. The argument o is the order that the original request
// created. If r differs from the original request, the result contains [ErrKeyReused]. Later changes to the order do
// not affect this comparison.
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
