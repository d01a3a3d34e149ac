package wire

import (
	"doorbuster/sale"
)

// NewOrder is the body of a request to place an order. It contains either Lines, or the SKU, Quantity and ExpectedPrice
// of a single item.
//
//nolint:lll // a struct tag cannot be split over several lines
type NewOrder struct {
	SKU      string `json:"sku,omitzero" doc:"The SKU of the item to buy, at most 255 bytes long. Required unless you send the field 'lines'." example:"size-42"`
	Quantity *int64 `json:"quantity,omitzero" minimum:"1" maximum:"10000" doc:"The number of units to buy. The default is 1."`

	Buyer *string `json:"buyer,omitzero" doc:"The buyer's ID. It is required when you call with the API key. With a buyer token, omit this field, or send the value of the token's 'sub' claim." example:"ann"`

	ExpectedPrice *int64 `json:"expected_price_minor,omitzero" doc:"The unit price that the buyer saw. If the current price is different, the order is refused with the error 'price_changed'."`

	Lines    []NewLine `json:"lines,omitzero" doc:"Several items to buy together. Send this list instead of the fields 'sku', 'quantity' and 'expected_price_minor'. The buyer gets all of the items or none. The sale's setting max_lines limits the length of the list."`
	Metadata Texts     `json:"metadata,omitzero" doc:"Your own text values to store with the order, such as an address. The limit is 20 values and 1 KiB in total. A request with a buyer token may contain metadata only if the sale has buyer_metadata turned on."`

	Identities Texts `json:"identities,omitzero" doc:"Up to 5 values by which you recognise the person, such as a verified phone number. The sale's limits count units by these values. Only a keyed hash of each value is stored. Only the shop's backend may send this field."`

	Chances *int64 `json:"chances,omitzero" minimum:"1" maximum:"100" doc:"The buyer's weight in the draw. Having 3 chances is like having 3 raffle tickets. Only the shop's backend may send this field."`
	Early   *bool  `json:"early,omitzero" doc:"Set this to true to give the buyer early access. The buyer may then order from the time early_starts_at, which is before the sale's normal start. Only the shop's backend may send this field."`
}

// NewLine is one line in a request to place or change an order.
//
//nolint:lll // a struct tag cannot be split over several lines
type NewLine struct {
	SKU           string `json:"sku"`
	Quantity      *int64 `json:"quantity,omitzero" doc:"The number of units to buy. The default is 1."`
	ExpectedPrice *int64 `json:"expected_price_minor,omitzero" doc:"The unit price that the buyer saw. If the current price is different, the request is refused with the error 'price_changed'."`
}

func (n NewLine) requestedLine() sale.RequestedLine {
	return sale.RequestedLine{SKU: n.SKU, Quantity: Or(n.Quantity, 1), ExpectedPrice: n.ExpectedPrice}
}

// Request converts the body to a [sale.Request], or returns the first validation error. The result does not contain the
// order ID, the buyer's ID or the identities.
func (n *NewOrder) Request() (sale.Request, error) {
	requested, err := n.requestedLines()
	if err != nil {
		return sale.Request{}, err
	}
	metadata, err := n.Metadata.Metadata()
	if err == nil && n.Chances != nil {
		err = sale.CheckRange("chances", *n.Chances, 1, sale.MaxChances)
	}
	return sale.Request{
		Lines:       requested,
		SentAsLines: n.Lines != nil,
		Metadata:    metadata,
		Chances:     Or(n.Chances, 0),
		Early:       Or(n.Early, false),
	}, err
}

func (n *NewOrder) requestedLines() (sale.RequestedLines, error) {
	only := NewLine{SKU: n.SKU, Quantity: n.Quantity, ExpectedPrice: n.ExpectedPrice}
	if n.Lines == nil {
		return sale.RequestedLines{only.requestedLine()}, only.requestedLine().Check()
	}
	if only != (NewLine{}) {
		const detail = "a list of order lines cannot be sent together with sku, quantity or expected_price_minor; " +
			"remove those fields, or remove the field 'lines'"
		return nil, sale.Errorf(sale.InvalidRequest, detail)
	}
	return requestedLinesOf(n.Lines)
}

func requestedLinesOf(lines []NewLine) (sale.RequestedLines, error) {
	requested := sale.RequestedLines(Each(lines, NewLine.requestedLine))
	return requested, requested.Check()
}

// LinesChange is the body of a request to replace an order's lines.
//
//nolint:lll // a struct tag cannot be split over several lines
type LinesChange struct {
	Lines   []NewLine `json:"lines" doc:"The complete new list of the order's lines. It replaces all existing lines."`
	Version int64     `json:"version" doc:"The version of the order that you last read. If the order has changed since then, the request is refused with the error 'order_changed'."`
}

// ChangeLines converts the request to a command, or returns a validation error. The command's order ID is not set.
func (c LinesChange) ChangeLines(by sale.Actor) (sale.ChangeLines, error) {
	requested, err := requestedLinesOf(c.Lines)
	return sale.ChangeLines{By: by, Lines: requested, Version: c.Version}, err
}

// MetadataChange is the body of a request to replace an order's metadata.
//
//nolint:lll // a struct tag cannot be split over several lines
type MetadataChange struct {
	Metadata Texts `json:"metadata" doc:"The new metadata, which replaces all of the old metadata. The limit is 20 text values and 1 KiB in total. Send {} to remove all metadata."`
}
