package sale_test

import (
	"testing"

	"pgregory.net/rapid"

	"doorbuster/sale"
)

// addMoney adds an order's payments to the totals. It follows the rules in the manual, and does not use the methods
// that compute the real totals.
func addMoney(totals *sale.Totals, o sale.Order) {
	var applied int64
	for _, p := range o.Payments {
		refunded := p.RefundedRest
		for _, refund := range p.Refunds {
			refunded += refund.Amount
		}
		switch p.Status {
		case sale.Refunded:
			refunded = p.Amount
		case sale.Partial:
			totals.PartialMinor.Add(p.Amount - refunded)
		case sale.RefundDue:
			totals.TakingsMinor.Add(p.Fee)
			totals.RefundDueMinor.Add(p.Amount - refunded - p.Fee)
		case sale.Applied:
			applied += p.Amount - refunded
		}
		totals.RefundedMinor.Add(refunded)
		if p.Status == sale.Applied && o.Status == sale.Confirmed {
			totals.DiscountMinor.Add(p.Discount)
		}
	}
	owed := min(applied, max(0, -o.Balance))
	totals.RefundDueMinor.Add(owed)
	totals.TakingsMinor.Add(applied - owed)
}

// checkMoney checks the rules that every stored order must follow. For example, a payment counts toward an order only
// while the order holds units, and an order is confirmed only if its payments cover the order's total.
func checkMoney(t *rapid.T, o sale.Order) {
	var applied, partial int64
	for i, p := range o.Payments {
		mayCount := p.Status == sale.Applied && o.Status == sale.Confirmed ||
			p.Status == sale.Partial && o.Status.Holds()
		if p.CountsTowardOrder() && !mayCount || o.Due(i) < 0 || o.Due(i) > p.Net() {
			t.Fatalf("%+v has a payment with an invalid status or too many refunds", o)
		}
		if p.Fee > 0 && o.Status != sale.Cancelled {
			t.Fatalf("%+v has a fee, but is not cancelled", o)
		}
		if p.Status == sale.Applied || p.WasApplied {
			applied += p.Amount + p.Discount
		}
		if p.Status == sale.Partial {
			partial += p.Net() + p.Discount
		}
	}
	confirmedByPayment := o.Status == sale.Confirmed && !o.PayBy.IsZero()
	if confirmedByPayment && applied < o.Total()-max(0, o.Balance) && o.FirstLines == nil {
		t.Fatalf("%+v is confirmed, but not fully paid", o)
	}
	if partial > 0 && (applied > 0 || partial >= o.Total()) {
		t.Fatalf("%+v is fully paid, but still has partial payments", o)
	}
	if o.Balance != 0 && (o.Status != sale.Confirmed || o.FirstLines == nil) {
		t.Fatalf("%+v has a balance, but is not a changed and confirmed order", o)
	}
}

// checkMoneyMoves checks how one command has changed an order's balance and fees.
func checkMoneyMoves(t *rapid.T, command sale.Command, before, after sale.Order) {
	wasPaid := false
	for _, p := range before.Payments {
		wasPaid = wasPaid || p.Status == sale.Applied || p.WasApplied
	}
	want := before.Balance
	switch c := command.(type) {
	case sale.ChangeLines:
		if wasPaid {
			want += after.Total() - before.Total()
		}
	case sale.Pay:
		isNew := len(after.Payments) > len(before.Payments)
		if before.Balance > 0 && isNew && after.Payments[len(before.Payments)].Reason != "limit" {
			want -= after.Payments[len(before.Payments)].Amount
			want -= min(c.Discount, max(0, want))
		}
	case sale.Cancel:
		if after.Status == sale.Cancelled { // a refused cancellation must leave the balance unchanged
			want = 0
		}
		var had, has sale.Totals
		had.Count(before, 1)
		has.Count(after, 1)
		if before.Status != after.Status && has.TakingsMinor != sale.SumOf(c.Fee) {
			t.Fatalf("%+v changed the order's totals from %+v to %+v", c, had, has)
		}
	}
	// Refunds that were made after the order was paid raise a negative balance. Each refund does that only once.
	if want < 0 {
		want = min(0, want+after.RefundsFromApplied()-before.CountedRefunds)
	}
	if after.CountedRefunds > after.RefundsFromApplied() && after.Status == sale.Confirmed {
		t.Fatalf("%+v counts more refunds than the shop has made", after)
	}
	if after.Balance != want {
		t.Fatalf("%+v changed the balance from %d to %d, not to %d", command, before.Balance, after.Balance, want)
	}
}

// One order with many payments, changes and refunds reaches more combinations than a random sale does.
func TestRandomChangesToAPaidOrderKeepItsMoneyCorrect(t *testing.T) {
	seen := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		l := newLedgerWithPools(0, 60, nil, sale.Item{SKU: "s", Stock: 9, Price: 100})
		id := l.do(sale.Record{Order: reservation("ann", "1", "s", 2)})[0].Order.ID
		for range rapid.IntRange(1, 12).Draw(t, "commands") {
			reference := pick(t, "reference", "a", "b", "c")
			amount := pick[int64](t, "amount", 200, 230, 100, 40)
			lines := sale.RequestedLines{{SKU: "s", Quantity: pick[int64](t, "quantity", 1, 2, 3)}}
			part := &sale.PartialRefund{Reference: pick(t, "refund", "x", "y", "z"), Amount: amount / 2}
			change := sale.ChangeLines{ID: id, Lines: lines, Version: l.orders[id].Version}
			pay := sale.Pay{ID: id, Reference: reference, Amount: &amount, Discount: pick[int64](t, "discount", 0, 60)}
			doAndCheckBatch(t, l, []sale.Command{pick[sale.Command](t, "command", pay, pay, change, change,
				sale.Refund{ID: id, Reference: reference, Part: part},
				sale.Refund{ID: id, Reference: reference},
				sale.Cancel{ID: id, EvenIfConfirmed: true, Fee: amount / 2},
			)})
			checkCounters(t, l)
			switch o := l.orders[id]; {
			case o.Balance < 0:
				seen["a negative balance"]++
			case o.Balance > 0:
				seen["a positive balance"]++
			case o.Status == sale.Cancelled:
				seen["a fee"]++
			}
		}
	})
	if len(seen) < 3 {
		t.Errorf("the test has reached only these cases: %v", seen)
	}
}
