package sale_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"doorbuster/sale"
)

// describe words an order's state, as in "cancelled refund_due:cancelled".
func describe(o sale.Order) string {
	words := []string{string(o.Status)}
	for _, p := range o.Payments {
		words = append(words, strings.TrimSuffix(fmt.Sprintf("%s:%s", p.Status, p.Reason), ":"))
	}
	return strings.Join(words, " ")
}

func TestEveryTransition(t *testing.T) {
	ann := reservation("ann", "1", "s", 1)
	id := ann.ID
	later := epoch().Add(time.Hour)
	steps := map[string]sale.Command{
		"record":     sale.Record{Order: ann},
		"reject":     sale.Record{Order: ann, Rejected: true},
		"pay":        sale.Pay{ID: id, Reference: "a"},
		"pay-again":  sale.Pay{ID: id, Reference: "b"},
		"pay-more":   sale.Pay{ID: id, Reference: "a", Amount: new(int64(101))},
		"refund":     sale.Refund{ID: id, Reference: "a"},
		"pay-0":      sale.Pay{ID: id, Reference: "a", Amount: new(int64(0))},
		"pay-40":     sale.Pay{ID: id, Reference: "a", Amount: new(int64(40))},
		"pay-60":     sale.Pay{ID: id, Reference: "b", Amount: new(int64(60))},
		"40-off":     sale.Pay{ID: id, Reference: "a", Amount: new(int64(60)), Discount: 40},
		"all-off":    sale.Pay{ID: id, Reference: "a", Discount: 100},
		"back-40":    sale.Refund{ID: id, Reference: "a", Part: &sale.PartRefund{Reference: "r", Amount: 40}},
		"back-60":    sale.Refund{ID: id, Reference: "a", Part: &sale.PartRefund{Reference: "s", Amount: 60}},
		"extend":     sale.Extend{ID: id, PayBy: later},
		"cancel":     sale.Cancel{ID: id},
		"force":      sale.Cancel{ID: id, EvenIfConfirmed: true},
		"write-off":  sale.Cancel{ID: id, WriteOff: true},
		"expire":     sale.Expire{ID: id},
		"bob-buys":   sale.Record{Order: reservation("bob", "1", "s", 1)},
		"ann-buys-m": sale.Record{Order: reservation("ann", "2", "m", 1)},
		"pause":      sale.Configure{Paused: new(true)},
		"end":        sale.Configure{EndsAt: new(epoch())},
		"no-window":  sale.Configure{PaymentWindow: new(int64(0))},
		"close":      sale.Close{},
	}
	// A story is a series of steps and waits. The window is 60 s and the grace 30 s.
	// There is one unit, and a limit of one.
	for _, c := range []struct {
		story     string
		want      string    // ann's order at the end
		refusal   sale.Code // of the last step
		available int64
	}{
		{story: "record", want: "unpaid", available: 0},
		{story: "record pay", want: "confirmed applied", available: 0},
		{story: "record pause pay", want: "confirmed applied", available: 0},
		{story: "record end pay", want: "confirmed applied", available: 0},
		{story: "record cancel", want: "cancelled", available: 1},
		{story: "record write-off", want: "cancelled", available: 0},
		{story: "record 89s expire", want: "unpaid", available: 0},
		{story: "record 90s expire", want: "expired", available: 1},
		{story: "record extend 90s expire", want: "unpaid", available: 0},
		{story: "record extend extend", want: "unpaid", available: 0},
		{story: "record refund", want: "unpaid", refusal: sale.PaymentNotFound, available: 0},

		{story: "no-window record", want: "confirmed", available: 0},
		{story: "no-window record pay", want: "confirmed applied", available: 0},
		{story: "record pay pay", want: "confirmed applied", available: 0},
		{story: "record pay pay-more", want: "confirmed applied", refusal: sale.KeyReused, available: 0},
		{story: "record pay pay-again", want: "confirmed applied refund_due:duplicate", available: 0},
		{story: "record pay cancel", want: "confirmed applied", refusal: sale.WrongStatus, available: 0},
		{story: "record pay force", want: "cancelled refund_due:cancelled", available: 1},
		{story: "record pay force refund refund", want: "cancelled refunded:cancelled", available: 1},
		{story: "record pay refund", want: "confirmed applied", refusal: sale.WrongStatus, available: 0},
		{story: "record pay extend", want: "confirmed applied", refusal: sale.WrongStatus, available: 0},
		{story: "record pay 90s expire", want: "confirmed applied", available: 0},

		{story: "record pay-0", want: "unpaid partial", available: 0},
		{story: "record pay-40", want: "unpaid partial", available: 0},
		{story: "record pay-40 pay-60", want: "confirmed applied applied", available: 0},
		{story: "record pay-40 back-40 pay-60", want: "unpaid refunded partial", available: 0},
		{story: "record pay-40 refund", want: "unpaid partial", refusal: sale.WrongStatus, available: 0},
		{story: "record pay-40 back-60", want: "unpaid partial", refusal: sale.InvalidRequest, available: 0},
		{story: "record pay-40 cancel", want: "cancelled refund_due:cancelled", available: 1},
		{story: "record pay-40 90s expire", want: "expired refund_due:expired", available: 1},
		{story: "record 90s expire pay-40", want: "expired refund_due:late", available: 1},
		{story: "record 40-off", want: "confirmed applied", available: 0},
		{story: "record all-off", want: "confirmed applied", available: 0},
		{story: "record pay back-40 back-40", want: "confirmed applied", available: 0},
		{story: "record pay back-40 back-60", want: "confirmed refunded", available: 0},
		{story: "record pay back-40 back-60 pay-again", want: "confirmed refunded refund_due:duplicate", available: 0},

		{story: "record 90s expire pay", want: "confirmed applied", available: 0},
		{story: "record 90s expire bob-buys pay", want: "expired refund_due:late", available: 0},
		{story: "record 90s expire ann-buys-m pay", want: "expired refund_due:late", available: 1},
		{story: "record 90s expire close pay", want: "expired refund_due:late", available: 1},
		{story: "record 90s expire cancel", want: "cancelled", available: 1},
		{story: "record 90s expire write-off", want: "cancelled", available: 1},
		{story: "record 90s expire extend", want: "expired", refusal: sale.WrongStatus, available: 1},

		{story: "record cancel pay", want: "cancelled refund_due:cancelled", available: 1},
		{story: "record cancel write-off", want: "cancelled", available: 1},
		{story: "record cancel 90s expire", want: "cancelled", available: 1},

		{story: "reject pay", want: "failed refund_due:failed", available: 1},
		{story: "reject force", want: "failed", refusal: sale.WrongStatus, available: 1},
		{story: "bob-buys record", want: "failed", available: 0},
		{story: "close record", want: "failed", available: 1},
		// A sale with an unpaid order does not close.
		{story: "record close 90s expire pay", want: "confirmed applied", available: 0},
		{story: "pay", want: "", refusal: sale.OrderNotFound, available: 1},
	} {
		w := newWorld(1, 60, sale.Item{SKU: "s", Stock: 1}, sale.Item{SKU: "m", Stock: 1})
		var last sale.Result
		for step := range strings.FieldsSeq(c.story) {
			if wait, err := time.ParseDuration(step); err == nil {
				w.now = w.now.Add(wait)
			} else {
				last = w.do(steps[step])[0]
			}
		}
		got := describe(w.orders[id])
		available := w.items["s"].Available()
		if got != c.want || sale.CodeOf(last.Err) != c.refusal || available != c.available {
			t.Errorf("%s: got %q, %v, %d available; want %q, %q, %d",
				c.story, got, last.Err, available, c.want, c.refusal, c.available)
		}
	}
}

func TestASaleClosesOnlyIfNothingHasHappenedSinceTheCloserLooked(t *testing.T) {
	w := newWorld(0, 0, sale.Item{SKU: "s", Stock: 1})
	w.sale.Head = sale.Position{Seq: 7, Token: "now"}
	w.do(sale.Close{At: sale.Position{Seq: 6, Token: "before"}})
	w.do(sale.Configure{EndsAt: new(epoch().Add(24 * time.Hour))}, sale.Close{At: w.sale.Head})
	if w.sale.Closed {
		t.Fatal("it closed on an old look")
	}
	w.do(sale.Close{At: w.sale.Head})
	if !w.sale.Closed {
		t.Fatal("it did not close")
	}
}

func TestTotalsOutgrowSixtyFourBits(t *testing.T) {
	var totals sale.Totals
	dearest := sale.Order{Status: sale.Confirmed, Lines: sale.Lines{{Price: sale.MaxPrice, Quantity: sale.MaxQuantity}}}
	for range 100_001 {
		totals.Count(dearest, 1)
	}
	totals.Count(dearest, -1)
	totals.ConfirmedMinor.Add(-1)

	want := strings.Repeat("9", 20)
	var read sale.Sum
	if err := read.UnmarshalJSON([]byte(want)); err != nil {
		t.Fatal(err)
	}
	if read != totals.ConfirmedMinor || read.String() != want {
		t.Errorf("got %v and %v", totals.ConfirmedMinor, read)
	}
}
