package sale_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"doorbuster/sale"
)

// describe formats the status of an order and of its payments, as in "cancelled refund_due:cancelled".
func describe(o sale.Order) string {
	words := []string{string(o.Status)}
	for _, p := range o.Payments {
		words = append(words, strings.TrimSuffix(fmt.Sprintf("%s:%s", p.Status, p.Reason), ":"))
	}
	return strings.Join(words, " ")
}

func TestOrderStatusTransitions(t *testing.T) {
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
		"back-40":    sale.Refund{ID: id, Reference: "a", Part: &sale.PartialRefund{Reference: "r", Amount: 40}},
		"back-60":    sale.Refund{ID: id, Reference: "a", Part: &sale.PartialRefund{Reference: "s", Amount: 60}},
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
	// Each script is a list of words. A word is either a key of the map "steps", which runs that command, or a duration
	// such as "90s", which advances the clock. The payment window is 60 s and the grace period is 30 s. Each item has
	// one unit, and each buyer may have one unit.
	for _, c := range []struct {
		script    string
		want      string    // the final state of ann's order
		refusal   sale.Code // the error code of the last command
		available int64
	}{
		{script: "record", want: "unpaid", available: 0},
		{script: "record pay", want: "confirmed applied", available: 0},
		{script: "record pause pay", want: "confirmed applied", available: 0},
		{script: "record end pay", want: "confirmed applied", available: 0},
		{script: "record cancel", want: "cancelled", available: 1},
		{script: "record write-off", want: "cancelled", available: 0},
		{script: "record 89s expire", want: "unpaid", available: 0},
		{script: "record 90s expire", want: "expired", available: 1},
		{script: "record extend 90s expire", want: "unpaid", available: 0},
		{script: "record extend extend", want: "unpaid", available: 0},
		{script: "record refund", want: "unpaid", refusal: sale.PaymentNotFound, available: 0},

		{script: "no-window record", want: "confirmed", available: 0},
		{script: "no-window record pay", want: "confirmed applied", available: 0},
		{script: "record pay pay", want: "confirmed applied", available: 0},
		{script: "record pay pay-more", want: "confirmed applied", refusal: sale.KeyReused, available: 0},
		{script: "record pay pay-again", want: "confirmed applied refund_due:duplicate", available: 0},
		{script: "record pay cancel", want: "confirmed applied", refusal: sale.WrongStatus, available: 0},
		{script: "record pay force", want: "cancelled refund_due:cancelled", available: 1},
		{script: "record pay force refund refund", want: "cancelled refunded:cancelled", available: 1},
		{script: "record pay refund", want: "confirmed applied", refusal: sale.WrongStatus, available: 0},
		{script: "record pay extend", want: "confirmed applied", refusal: sale.WrongStatus, available: 0},
		{script: "record pay 90s expire", want: "confirmed applied", available: 0},

		{script: "record pay-0", want: "unpaid partial", available: 0},
		{script: "record pay-40", want: "unpaid partial", available: 0},
		{script: "record pay-40 pay-60", want: "confirmed applied applied", available: 0},
		{script: "record pay-40 back-40 pay-60", want: "unpaid refunded partial", available: 0},
		{script: "record pay-40 refund", want: "unpaid partial", refusal: sale.WrongStatus, available: 0},
		{script: "record pay-40 back-60", want: "unpaid partial", refusal: sale.InvalidRequest, available: 0},
		{script: "record pay-40 cancel", want: "cancelled refund_due:cancelled", available: 1},
		{script: "record pay-40 90s expire", want: "expired refund_due:expired", available: 1},
		{script: "record 90s expire pay-40", want: "expired refund_due:late", available: 1},
		{script: "record 40-off", want: "confirmed applied", available: 0},
		{script: "record all-off", want: "confirmed applied", available: 0},
		{script: "record pay back-40 back-40", want: "confirmed applied", available: 0},
		{script: "record pay back-40 back-60", want: "confirmed refunded", available: 0},
		{script: "record pay back-40 back-60 pay-again", want: "confirmed refunded refund_due:duplicate", available: 0},

		{script: "record 90s expire pay", want: "confirmed applied", available: 0},
		{script: "record 90s expire bob-buys pay", want: "expired refund_due:late", available: 0},
		{script: "record 90s expire ann-buys-m pay", want: "expired refund_due:late", available: 1},
		{script: "record 90s expire close pay", want: "expired refund_due:late", available: 1},
		{script: "record 90s expire cancel", want: "cancelled", available: 1},
		{script: "record 90s expire write-off", want: "cancelled", available: 1},
		{script: "record 90s expire extend", want: "expired", refusal: sale.WrongStatus, available: 1},

		{script: "record cancel pay", want: "cancelled refund_due:cancelled", available: 1},
		{script: "record cancel write-off", want: "cancelled", available: 1},
		{script: "record cancel 90s expire", want: "cancelled", available: 1},

		{script: "reject pay", want: "failed refund_due:failed", available: 1},
		{script: "reject force", want: "failed", refusal: sale.WrongStatus, available: 1},
		{script: "bob-buys record", want: "failed", available: 0},
		{script: "close record", want: "failed", available: 1},
		// The "close" command does nothing here, because the sale has an unpaid order.
		{script: "record close 90s expire pay", want: "confirmed applied", available: 0},
		{script: "pay", want: "", refusal: sale.OrderNotFound, available: 1},
	} {
		l := newLedger(1, 60, sale.Item{SKU: "s", Stock: 1}, sale.Item{SKU: "m", Stock: 1})
		var last sale.Result
		for step := range strings.FieldsSeq(c.script) {
			if wait, err := time.ParseDuration(step); err == nil {
				l.now = l.now.Add(wait)
			} else {
				last = l.do(steps[step])[0]
			}
		}
		got := describe(l.orders[id])
		available := l.items["s"].Available()
		if got != c.want || sale.CodeOf(last.Err) != c.refusal || available != c.available {
			t.Errorf("%s: got %q, %v, %d available; want %q, %q, %d",
				c.script, got, last.Err, available, c.want, c.refusal, c.available)
		}
	}
}

func TestASaleClosesOnlyIfItIsUnchangedSinceTheWorkerChecked(t *testing.T) {
	l := newLedger(0, 0, sale.Item{SKU: "s", Stock: 1})
	l.sale.Head = sale.Position{Seq: 7, Token: "now"}
	l.do(sale.Close{At: sale.Position{Seq: 6, Token: "before"}})
	l.do(sale.Configure{EndsAt: new(epoch().Add(24 * time.Hour))}, sale.Close{At: l.sale.Head})
	if l.sale.Closed {
		t.Fatal("the sale closed, although it had changed since the worker checked it")
	}
	l.do(sale.Close{At: l.sale.Head})
	if !l.sale.Closed {
		t.Fatal("the sale did not close")
	}
}

func TestTotalsCanExceedSixtyFourBits(t *testing.T) {
	var totals sale.Totals
	lines := sale.Lines{{Price: sale.MaxPrice, Quantity: sale.MaxQuantity}}
	mostExpensive := sale.Order{Status: sale.Confirmed, Lines: lines}
	for range 100_001 {
		totals.Count(mostExpensive, 1)
	}
	totals.Count(mostExpensive, -1)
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
