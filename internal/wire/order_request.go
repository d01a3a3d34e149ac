package wire

import (
	"maps"
	"slices"

	"doorbuster/sale"
)

// NewOrder is the body of a request to order. It has either lines, or the fields of its one line.
type NewOrder struct {
	SKU      string `json:"sku,omitzero" doc:"At most 255 bytes. Required unless lines is given" example:"size-42"`
	Quantity *int64 `json:"quantity,omitzero" minimum:"1" maximum:"10000" doc:"1 unless given"`

	Buyer *string `json:"buyer,omitzero" doc:"Required with the API key; a token may name only its sub" example:"ann"`

	ExpectedPrice *int64 `json:"expected_price_minor,omitzero" doc:"The unit price shown; any other is price_changed"`

	Lines    []NewLine `json:"lines,omitzero" doc:"In place of sku and its kin: up to max_lines, all or none"`
	Metadata Texts     `json:"metadata,omitzero" doc:"Up to 20 texts, 1 KiB in all. A token needs buyer_metadata"`

	Chances *int64 `json:"chances,omitzero" minimum:"1" maximum:"100" doc:"Backend only: the buyer's in the draw"`
	Early   *bool  `json:"early,omitzero" doc:"Backend only: the buyer is a member, and may order from early_starts_at"`
}

// NewLine is a line that is asked for.
type NewLine struct {
	SKU           string `json:"sku"`
	Quantity      *int64 `json:"quantity,omitzero" doc:"1 unless given"`
	ExpectedPrice *int64 `json:"expected_price_minor,omitzero" doc:"The unit price shown; any other is price_changed"`
}

func (n NewLine) requestedLine() sale.RequestedLine {
	return sale.RequestedLine{SKU: n.SKU, Quantity: Or(n.Quantity, 1), ExpectedPrice: n.ExpectedPrice}
}

// Texts is metadata as a caller sends it. A null is kept apart from an empty text, so that it can be refused.
type Texts map[string]*string

// Metadata checks the texts, and returns them as an order has them.
func (t Texts) Metadata() (sale.Metadata, error) {
	if len(t) == 0 {
		return "", nil
	}
	if err := sale.CheckMetadata(t); err != nil {
		return "", err
	}
	object := make([]byte, 0, 512)
	before := "{"
	for _, key := range slices.Sorted(maps.Keys(t)) {
		object = appendText(object, before, key)
		object = appendText(object, ":", *t[key])
		before = ","
	}
	return sale.Metadata(append(object, '}')), nil
}

// Request returns what is asked for, without its id and caller, or the first fault in it.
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
		const detail = "lines stands in for sku, quantity and expected_price_minor; give one or the others"
		return nil, sale.Errorf(sale.InvalidRequest, detail)
	}
	return requestedLinesOf(n.Lines)
}

func requestedLinesOf(lines []NewLine) (sale.RequestedLines, error) {
	requested := sale.RequestedLines(Each(lines, NewLine.requestedLine))
	return requested, requested.Check()
}

// LinesChange is the body of a request to give an order other lines.
type LinesChange struct {
	Lines   []NewLine `json:"lines" doc:"All that the order is to have"`
	Version int64     `json:"version" doc:"The order's, as you have read it; any other is order_changed"`
}

// Amend returns the command, for an order that is yet to be named, or the first fault in it.
func (c LinesChange) Amend(by sale.Actor) (sale.ChangeLines, error) {
	requested, err := requestedLinesOf(c.Lines)
	return sale.ChangeLines{By: by, Lines: requested, Version: c.Version}, err
}

// MetadataChange is the body of a request to replace an order's metadata.
type MetadataChange struct {
	Metadata Texts `json:"metadata" doc:"Up to 20 texts, 1 KiB in all, in place of all that it has. {} removes them"`
}
