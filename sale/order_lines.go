package sale

import (
	"fmt"
	"slices"
	"strings"
)

// Line is an order's units of one item.
type Line struct {
	SKU      string
	Quantity int64
	Price    int64 // of one unit, as it was when the order got the item
}

// Lines is what an order is for, with each SKU once. Orders share it, so it is replaced and never changed.
type Lines []Line

// Quantity returns the units of all the lines.
func (l Lines) Quantity() (units int64) {
	for _, line := range l {
		units += line.Quantity
	}
	return units
}

// Total returns the price of all the lines.
func (l Lines) Total() (total int64) {
	for _, line := range l {
		total += line.Price * line.Quantity
	}
	return total
}

// Of returns the line of that item. If there is none, its quantity is 0.
func (l Lines) Of(sku string) Line {
	for _, line := range l {
		if line.SKU == sku {
			return line
		}
	}
	return Line{}
}

// Only returns the line of an order that has one. For a basket, it has only the quantity of them all.
func (l Lines) Only() Line {
	if len(l) == 1 {
		return l[0]
	}
	return Line{Quantity: l.Quantity()}
}

// String words the lines for people, as in "2 × adult, 1 × child".
func (l Lines) String() string {
	parts := make([]string, len(l))
	for i, line := range l {
		parts[i] = fmt.Sprintf("%d × %s", line.Quantity, line.SKU)
	}
	return strings.Join(parts, ", ")
}

// RequestedLine is a line as a caller asks for it.
type RequestedLine struct {
	SKU           string
	Quantity      int64
	ExpectedPrice *int64
}

// Check checks one wish.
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

// RequestedLines is the lines that a caller asks for.
type RequestedLines []RequestedLine

// Check checks the list, which callers know as lines.
func (r RequestedLines) Check() error {
	if len(r) == 0 || len(r) > MaxLines {
		return Errorf(InvalidRequest, "lines must list 1 to %d lines, not %d", MaxLines, len(r))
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
		return Errorf(InvalidRequest, "lines have a quantity of %d in all; the most is %d", units, MaxQuantity)
	}
	return nil
}

// matches reports whether the lines are what is asked for, in whatever order.
func (r RequestedLines) matches(lines Lines) bool {
	for _, requested := range r {
		line := lines.Of(requested.SKU)
		if line.Quantity != requested.Quantity || !requested.acceptsPrice(line.Price) {
			return false
		}
	}
	return len(r) == len(lines)
}

// TooManyLines refuses more lines than a sale allows.
func TooManyLines(limit int64) error {
	return Errorf(InvalidRequest, "lines: an order in this sale may have at most %d, which is its max_lines", limit)
}
