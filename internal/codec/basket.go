package codec

import (
	"github.com/go-json-experiment/json"

	"doorbuster/sale"
)

// basketLine is one of the lines in the column basket. That is JSON, since the shop's own SQL reads it.
type basketLine struct {
	SKU      string `json:"sku"`
	Quantity int64  `json:"quantity"`
	Price    *int64 `json:"price_minor"` // so that a missing one is not taken for 0
}

// Basket returns the lines as an order's row has them. One line needs none, since it has columns of its own.
func Basket(lines sale.Lines) ([]byte, error) {
	if len(lines) == 1 {
		return nil, nil
	}
	basket := make([]basketLine, len(lines))
	for i, line := range lines {
		basket[i] = basketLine{SKU: line.SKU, Quantity: line.Quantity, Price: &lines[i].Price}
	}
	return json.Marshal(basket)
}

// ReadBasket returns the lines of a row. What its other columns have is given as only.
func ReadBasket(column []byte, only sale.Line) (sale.Lines, error) {
	if only.SKU != "" {
		return sale.Lines{only}, nil
	}
	var basket []basketLine
	if err := json.Unmarshal(column, &basket, json.RejectUnknownMembers(true)); err != nil {
		return nil, ErrMalformed
	}
	lines := make(sale.Lines, len(basket))
	for i, line := range basket {
		if line.Price == nil {
			return nil, ErrMalformed
		}
		lines[i] = sale.Line{SKU: line.SKU, Quantity: line.Quantity, Price: *line.Price}
	}
	if !linesAreValid(lines) || lines.Only() != only {
		return nil, ErrMalformed
	}
	return lines, nil
}
