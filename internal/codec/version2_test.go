package codec

import (
	"testing"

	"doorbuster/sale"
)

func TestAChangedOrderOfFormatVersion2StillOwesWhatItOwed(t *testing.T) {
	applied := func(amount int64, refunds ...sale.PartialRefund) sale.Payment {
		return sale.Payment{Reference: "a", Amount: amount, Status: sale.Applied, Refunds: refunds}
	}
	partial := sale.Payment{Reference: "b", Amount: 10, Status: sale.Partial}
	refund := sale.PartialRefund{Reference: "r", Amount: 5}
	cases := []struct {
		name     string
		payments []sale.Payment
		forgiven int64
		want     int64
	}{
		{name: "a higher total", payments: []sale.Payment{applied(60)}, want: 40},
		{name: "a lower total", payments: []sale.Payment{applied(150)}},
		{name: "a partial top-up", payments: []sale.Payment{applied(60), partial}, want: 30},
		{name: "a goodwill refund", payments: []sale.Payment{applied(100, refund)}},
		{name: "an underpayment in the first release", payments: []sale.Payment{applied(50)}, forgiven: 10, want: 40},
		{name: "never paid", payments: []sale.Payment{partial}},
	}
	for _, c := range cases {
		firstLines := sale.Lines{{SKU: "old", Quantity: 1, Price: 60}}
		record := appendRecord(nil, &struct{}{}, func(m *message, _ *struct{}) {
			list(m, 11, &c.payments, paymentFields)
			number(m, 12, &c.forgiven)
			list(m, 14, &firstLines, lineFields)
		})
		record[1] = 2
		o := sale.Order{Status: sale.Confirmed, Lines: sale.Lines{{SKU: "new", Quantity: 1, Price: 100}}}
		if err := ReadOrderDetails(record, &o); err != nil || o.Balance != c.want {
			t.Errorf("%s: the balance is %d (%v), want %d", c.name, o.Balance, err, c.want)
		}
	}
}
