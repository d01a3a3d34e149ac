package codec

import (
	"github.com/go-json-experiment/json"

	"doorbuster/sale"
)

// basketLine is one order line in the column "basket" of the table "orders". The column is JSON, because shops read
// this column with their own SQL queries.
type basketLine struct {
	SKU      string `json:"sku"`
	Quantity int64  `json:"quantity"`
	Price    *int64 `json:"price_minor"` // a pointer, so that a missing price is not read as 0
}

// Basket encodes an order's lines for the column "basket". It returns nil for an order with one line, because a single
// line is stored in the row's other columns.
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

// ReadBasket returns the order lines from a row of the table "orders". If the order has one line, the line is in the
// columns for SKU, quantity and price. The caller passes these three values in the parameter "only". If the order has
// several lines, only.SKU is empty, and ReadBasket decodes the lines from the column "basket".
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
