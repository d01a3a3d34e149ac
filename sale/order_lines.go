package sale

import (
	"fmt"
	"slices"
	"strings"
)

// Line is the part of an order that is about one item.
type Line struct {
	SKU      string
	Quantity int64
	Price    int64 // the unit price at the time when the item was added to the order
}

// Lines contains an order's lines, with each SKU at most once. Copies of an order share the slice, so never modify it
// in place.
type Lines []Line

// Quantity returns the total number of units in all lines.
func (l Lines) Quantity() (units int64) {
	for _, line := range l {
		units += line.Quantity
	}
	return units
}

// Total returns the total price of all lines.
func (l Lines) Total() (total int64) {
	for _, line := range l {
		total += line.Price * line.Quantity
	}
	return total
}

// The method "Of" returns the line with the given SKU, or a line with quantity 0 if there is no such line.
func (l Lines) Of(sku string) Line {
	for _, line := range l {
		if line.SKU == sku {
			return line
		}
	}
	return Line{}
}

// The method "Only" returns the line of a single-line order. For an order with several lines, it returns a line that
// has the total quantity, but no SKU or price.
func (l Lines) Only() Line {
	if len(l) == 1 {
		return l[0]
	}
	return Line{Quantity: l.Quantity()}
}

// String formats the lines for people to read, as in "2 × adult, 1 × child".
func (l Lines) String() string {
	parts := make([]string, len(l))
	for i, line := range l {
		parts[i] = fmt.Sprintf("%d × %s", line.Quantity, line.SKU)
	}
	return strings.Join(parts, ", ")
}

// RequestedLine is one order line in an API request.
type RequestedLine struct {
	SKU           string
	Quantity      int64
	ExpectedPrice *int64
}

func (r RequestedLine) Check() error {
	if err := CheckName("sku", r.SKU); err != nil {
		return err
	}
	if err := CheckRange("quantity", r.Quantity, 1, MaxQuantity); err != nil || r.ExpectedPrice == nil {
		return err
	}
	return CheckRange("expected_price_minor", *r.ExpectedPrice, 0, MaxPrice)
}

func (r RequestedLine) acceptsPrice(price int64) bool {
	return r.ExpectedPrice == nil || *r.ExpectedPrice == price
}

// RequestedLines contains the order lines of an API request.
type RequestedLines []RequestedLine

// Check validates the requested lines. Its errors refer to the request's JSON field "lines".
func (r RequestedLines) Check() error {
	if len(r) == 0 || len(r) > MaxLines {
		return Errorf(InvalidRequest, "lines must list 1 to %d entries, but this field contains %d", MaxLines, len(r))
	}
	var units int64
	for i, requested := range r {
		if err := requested.Check(); err != nil {
			return Errorf(InvalidRequest, "lines[%d].%v", i, err)
		}
		first := slices.IndexFunc(r, func(other RequestedLine) bool { return other.SKU == requested.SKU })
		if first < i {
			return Errorf(InvalidRequest, "lines[%d].sku repeats lines[%d].sku", i, first)
		}
		units += requested.Quantity
	}
	if units > MaxQuantity {
		return Errorf(InvalidRequest, "lines have a total quantity of %d; the maximum is %d", units, MaxQuantity)
	}
	return nil
}

// The method "matches" reports whether the given lines have exactly the SKUs, quantities and expected prices in r. The
// sequence of the lines does not matter.
func (r RequestedLines) matches(lines Lines) bool {
	for _, requested := range r {
		line := lines.Of(requested.SKU)
		if line.Quantity != requested.Quantity || !requested.acceptsPrice(line.Price) {
			return false
		}
	}
	return len(r) == len(lines)
}

// TooManyLines returns the error for an order that has more lines than the sale's max_lines allows.
func TooManyLines(limit int64) error {
	return Errorf(InvalidRequest, "lines: the list is too long; this sale's max_lines setting is %d", limit)
}

// withoutPrices converts the requested lines to order lines whose price is 0.
func (r RequestedLines) withoutPrices() Lines {
	lines := make(Lines, len(r))
	for i, requested := range r {
		lines[i] = Line{SKU: requested.SKU, Quantity: requested.Quantity}
	}
	return lines
}
