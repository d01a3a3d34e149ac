package codec

import (
	"strconv"
	"strings"

	"doorbuster/sale"
)

// An order at the gate is three lines, of which the first two are text with tabs between its fields:
//
//	head   the key of the buyer's order before it, status, buyer, and its hold: SKU and quantity
//	stamp  time, currency and price, as reserve.lua has settled them; empty once the order is recorded
//	body   a record with all the rest
//
// The scripts read only the head. Its first field is theirs alone, so they put it before what we send.

// AppendGateOrder writes a recorded order, from the second field of its head on.
func AppendGateOrder(b []byte, o sale.Order) []byte {
	for _, field := range [...]string{string(o.Status), o.Buyer, o.SKU} {
		b = append(b, field...)
		b = append(b, '\t')
	}
	b = strconv.AppendInt(b, o.Quantity, 10)
	b = append(b, "\n\n"...)
	return AppendGateBody(b, o)
}

// AppendGateBody writes all of an order but its id and what the head has.
func AppendGateBody(b []byte, o sale.Order) []byte {
	o.ID, o.Status, o.Buyer, o.SKU, o.Quantity = "", "", "", "", 0
	return appendRecord(b, &o, orderFields)
}

// ReadGateOrder reads an order as the gate keeps it.
func ReadGateOrder(id sale.OrderID, record string) (sale.Order, error) {
	head, rest, _ := strings.Cut(record, "\n")
	stamp, body, _ := strings.Cut(rest, "\n")

	o := sale.Order{ID: id}
	fields := tabbed{rest: head}
	fields.text()
	o.Status = sale.Status(fields.text())
	o.Buyer = fields.text()
	o.SKU = fields.text()
	o.Quantity = fields.number()
	if err := fields.end(); err != nil {
		return sale.Order{}, err
	}
	if o.Status == sale.Queued {
		if err := ReadStamp(stamp, &o); err != nil {
			return sale.Order{}, err
		}
	}
	if err := readRecord([]byte(body), &o, wholeOrder); err != nil {
		return sale.Order{}, err
	}
	return o, nil
}

// ReadStamp adds to a reservation what the gate has settled.
func ReadStamp(stamp string, o *sale.Order) error {
	fields := tabbed{rest: stamp}
	o.CreatedAt = fields.instant()
	o.Currency = fields.text()
	o.Price = fields.number()
	return fields.end()
}

// ReadGateItem reads an item as the gate keeps it: its units, and those of its terms that the scripts go by.
func ReadGateItem(record string) (units sale.Units, terms sale.Item, err error) {
	fields := tabbed{rest: record}
	units.Queued = fields.number()
	units.Unpaid = fields.number()
	units.Confirmed = fields.number()
	terms.Stock = fields.number()
	terms.LimitPerBuyer = fields.number()
	terms.Paused = fields.flag()
	terms.Price = fields.number()
	units.Stock = terms.Stock
	return units, terms, fields.end()
}
