package door

import (
	"slices"
	"strings"

	"doorbuster/internal/wire"
	"doorbuster/sale"
)

// LeftToPay returns how much of an order's total the buyer must still pay, without shipping. The second result is false
// if the order is not waiting for a payment. An unpaid order needs a checkout even if its total is 0.
func LeftToPay(o wire.Order) (amount int64, awaitsPayment bool) {
	if o.Status != sale.Unpaid {
		return o.Balance, o.Status == sale.Confirmed && o.Balance > 0
	}
	amount = o.Total
	for _, p := range o.Payments {
		if p.Status == sale.Partial {
			amount -= p.Amount - p.Refunded + p.Discount
		}
	}
	return max(0, amount), true
}

// ShippingAddress returns the lines of the address that an order is shipped to. It returns nil if there is no address.
func ShippingAddress(o wire.Order) []string {
	m := o.Metadata.Values()
	place := strings.TrimSpace(m["ship_postal_code"] + " " + m["ship_city"])
	lines := []string{m["ship_name"], m["ship_line1"], m["ship_line2"], place, m["ship_state"], m["ship_country"]}
	if lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" }); len(lines) == 0 {
		return nil
	}
	return lines
}
