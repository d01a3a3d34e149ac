package theme

import (
	"testing"

	"doorbuster/internal/wire"
	"doorbuster/sale"
)

func TestTheShippingCostIsWhatTheBuyerPaidOrIsLeftOut(t *testing.T) {
	const paid = 10495 // an item for 100.00, and 4.95 for shipping
	for name, c := range map[string]struct{ total, balance, refunded, saleShipping, want int64 }{
		"the sale's cost has changed":                {total: 10000, saleShipping: 995, want: 495},
		"the buyer owes a difference":                {total: 12000, balance: 2000, saleShipping: 495, want: 495},
		"the shop owes a difference":                 {total: 8000, balance: -2000, saleShipping: 495, want: 495},
		"a difference was refunded":                  {total: 8000, refunded: 2000, saleShipping: 495, want: 495},
		"staff have refunded a part":                 {total: 10000, refunded: 300, saleShipping: 495, want: 495},
		"the sale's cost has changed after a refund": {total: 8000, refunded: 2000, saleShipping: 995, want: 0},
	} {
		o := wire.Order{Status: sale.Confirmed, Total: c.total, Balance: c.balance}
		if got := paidShipping(o, paid, c.refunded, c.saleShipping); got != c.want {
			t.Errorf("%s: the shipping cost is %d, want %d", name, got, c.want)
		}
	}
}
