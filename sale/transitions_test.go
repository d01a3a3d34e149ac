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
	id, later := ann.ID, epoch().Add(time.Hour)
	steps := map[string]sale.Command{
		"record": sale.Record{Order: ann}, "reject": sale.Record{Order: ann, Rejected: true},
		"pay": sale.Pay{ID: id, Reference: "a"}, "pay-again": sale.Pay{ID: id, Reference: "b"},
		"pay-more": sale.Pay{ID: id, Reference: "a", Amount: new(int64(101))},
		"refund":   sale.Refund{ID: id, Reference: "a"}, "extend": sale.Extend{ID: id, PayBy: later},
		"cancel": sale.Cancel{ID: id}, "force": sale.Cancel{ID: id, EvenIfConfirmed: true},
		"write-off": sale.Cancel{ID: id, WriteOff: true}, "expire": sale.Expire{ID: id},
		"bob-buys": sale.Record{Order: reservation("bob", "1", "s", 1)}, "ann-buys-m": sale.Record{Order: reservation("ann", "2", "m", 1)},
		"pause": sale.Configure{Paused: new(true)}, "end": sale.Configure{EndsAt: new(epoch())},
		"no-window": sale.Configure{PaymentWindow: new(int64(0))}, "close": sale.Close{},
	}
	// The window is 60 s and the grace 30 s. There is one unit, and a limit of one.
	for _, c := range []struct {
		story, want string
		refusal     sale.Code
		available   int64
	}{
		{"record", "unpaid", "", 0},
		{"record pay", "confirmed applied", "", 0},
		{"record pause pay", "confirmed applied", "", 0},
		{"record end pay", "confirmed applied", "", 0},
		{"record cancel", "cancelled", "", 1},
		{"record write-off", "cancelled", "", 0},
		{"record 89s expire", "unpaid", "", 0},
		{"record 90s expire", "expired", "", 1},
		{"record extend 90s expire", "unpaid", "", 0},
		{"record extend extend", "unpaid", sale.InvalidRequest, 0},
		{"record refund", "unpaid", sale.PaymentNotFound, 0},

		{"no-window record", "confirmed", "", 0},
		{"no-window record pay", "confirmed applied", "", 0},
		{"record pay pay", "confirmed applied", "", 0},
		{"record pay pay-more", "confirmed applied", sale.KeyReused, 0},
		{"record pay pay-again", "confirmed applied refund_due:duplicate", "", 0},
		{"record pay cancel", "confirmed applied", sale.WrongStatus, 0},
		{"record pay force", "cancelled refund_due:cancelled", "", 1},
		{"record pay force refund refund", "cancelled refunded:cancelled", "", 1},
		{"record pay refund", "confirmed applied", sale.WrongStatus, 0},
		{"record pay extend", "confirmed applied", sale.WrongStatus, 0},
		{"record pay 90s expire", "confirmed applied", "", 0},

		{"record 90s expire pay", "confirmed applied", "", 0},
		{"record 90s expire bob-buys pay", "expired refund_due:late", "", 0},
		{"record 90s expire ann-buys-m pay", "expired refund_due:late", "", 1},
		{"record 90s expire close pay", "expired refund_due:late", "", 1},
		{"record 90s expire cancel", "cancelled", "", 1},
		{"record 90s expire write-off", "cancelled", "", 1},
		{"record 90s expire extend", "expired", sale.WrongStatus, 1},

		{"record cancel pay", "cancelled refund_due:cancelled", "", 1},
		{"record cancel write-off", "cancelled", "", 1},
		{"record cancel 90s expire", "cancelled", "", 1},

		{"reject pay", "failed refund_due:failed", "", 1},
		{"reject force", "failed", sale.WrongStatus, 1},
		{"bob-buys record", "failed", "", 0},
		{"close record", "failed", "", 1},
		{"record close 90s expire pay", "confirmed applied", "", 0}, // a sale with an unpaid order does not close
		{"pay", "", sale.OrderNotFound, 1},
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
		if got := describe(w.orders[id]); got != c.want || sale.CodeOf(last.Err) != c.refusal || w.items["s"].Available() != c.available {
			t.Errorf("%s: got %q, %v, %d available; want %q, %q, %d", c.story, got, last.Err, w.items["s"].Available(), c.want, c.refusal, c.available)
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
	if w.do(sale.Close{At: w.sale.Head}); !w.sale.Closed {
		t.Fatal("it did not close")
	}
}

func TestTotalsOutgrowSixtyFourBits(t *testing.T) {
	var totals sale.Totals
	dearest := sale.Order{Status: sale.Confirmed, Price: sale.MaxPrice, Quantity: sale.MaxQuantity}
	for range 100_001 {
		totals.Count(dearest, 1)
	}
	totals.Count(dearest, -1)
	totals.ConfirmedMinor.Add(-1)
	var read sale.Sum
	if want := strings.Repeat("9", 20); read.UnmarshalJSON([]byte(want)) != nil || read != totals.ConfirmedMinor || read.String() != want {
		t.Errorf("got %v and %v", totals.ConfirmedMinor, read)
	}
}
