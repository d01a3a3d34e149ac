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

// Wish is a line as a caller asks for it.
type Wish struct {
	SKU           string
	Quantity      int64
	ExpectedPrice *int64
}

// Check checks one wish.
func (w Wish) Check() error {
	if err := CheckName("sku", w.SKU); err != nil {
		return err
	}
	if err := CheckRange("quantity", w.Quantity, 1, MaxQuantity); err != nil || w.ExpectedPrice == nil {
		return err
	}
	return CheckRange("expected_price_minor", *w.ExpectedPrice, 0, MaxPrice)
}

func (w Wish) takes(price int64) bool { return w.ExpectedPrice == nil || *w.ExpectedPrice == price }

// Wishes is the lines that a caller asks for.
type Wishes []Wish

// Check checks the list, which callers know as lines.
func (w Wishes) Check() error {
	if len(w) == 0 || len(w) > MaxLines {
		return Errorf(InvalidRequest, "lines must list 1 to %d lines, not %d", MaxLines, len(w))
	}
	var units int64
	for i, wish := range w {
		if err := wish.Check(); err != nil {
			return Errorf(InvalidRequest, "lines[%d].%v", i, err)
		}
		first := slices.IndexFunc(w, func(other Wish) bool { return other.SKU == wish.SKU })
		if first < i {
			return Errorf(InvalidRequest, "lines[%d].sku repeats lines[%d].sku", i, first)
		}
		units += wish.Quantity
	}
	if units > MaxQuantity {
		return Errorf(InvalidRequest, "lines have a quantity of %d in all; the most is %d", units, MaxQuantity)
	}
	return nil
}

// metBy reports whether the lines are what is asked for, in whatever order.
func (w Wishes) metBy(lines Lines) bool {
	for _, wish := range w {
		line := lines.Of(wish.SKU)
		if line.Quantity != wish.Quantity || !wish.takes(line.Price) {
			return false
		}
	}
	return len(w) == len(lines)
}

// TooManyLines refuses more lines than a sale allows.
func TooManyLines(most int64) error {
	return Errorf(InvalidRequest, "lines: an order in this sale may have at most %d, which is its max_lines", most)
}
