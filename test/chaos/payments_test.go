package chaos_test

import (
	"fmt"
	"net/http"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

const (
	// punctualSlug is the slug of a sale whose buyers all pay just before their deadline.
	punctualSlug = "punctual"
	refundAmount = 50
)

func (c *crowd) pay(id sale.OrderID, reference string) {
	c.reportPayment(id, wire.NewPayment{Reference: reference})
}

func (c *crowd) payInParts(id sale.OrderID, total int64) {
	c.reportPayment(id, wire.NewPayment{Reference: "gift card", Amount: new(int64(200))})
	c.reportPayment(id, wire.NewPayment{Reference: "the rest", Amount: new(total - 300), Discount: 100})
}

// reportPayment sends a payment to a door, and retries until the payment is recorded, as a payment provider would. Even
// the error "order_not_found" is retried, because Doorbuster must eventually find every accepted order.
func (c *crowd) reportPayment(id sale.OrderID, p wire.NewPayment) {
	var reply rig.Reply
	rig.Within(c.t, 3*time.Minute, "the order of a payment is known", func() bool {
		reply, _ = c.retry(func(door *rig.Shop) rig.Reply { return door.Act(id, "payments", rig.JSON(p)) })
		return reply.Outcome() != "order_not_found"
	})
	c.clients.noteState(rig.Decode[wire.Paid](reply).Order)
	c.clients.notePayment(id, p.Reference)
	if rig.Decode[wire.Paid](reply).Payment.Reason == "late" {
		c.clients.lateRefunds.Add(1)
	}
}

func (c *crowd) refund(id sale.OrderID, reference string) {
	body := fmt.Sprintf(`{"reference": %q, "refund_reference": "postage", "amount_minor": %d}`, reference, refundAmount)
	reply, _ := c.retry(func(door *rig.Shop) rig.Reply { return door.Act(id, "refunds", body) })
	c.clients.noteState(rig.Decode[wire.Paid](reply).Order)
	c.clients.noteRefund(id)
}

// payInTime places an order and pays shortly before the deadline. It then cancels the order to free the unit.
func (c *crowd) payInTime() {
	buyer := fmt.Sprint("punctual-", c.requests.Add(1))
	o, accepted := c.order(punctualSlug, "k", wire.NewOrder{Buyer: &buyer, SKU: "shoe"})
	if !accepted {
		return
	}
	id := o.ID
	time.Sleep(1500 * time.Millisecond)

	// Send the payment to every door, so that the payment arrives in time even if one door is frozen. One frozen door
	// does not stop the order from expiring, because Doorbuster suspends expiry only when buyers cannot pay at all. In
	// production, a load balancer is expected to send payments to the working doors.
	c.clients.notePaymentStart(id)
	rig.AtOnce(len(c.doors), func(i int) bool {
		rig.Within(c.t, 3*time.Minute, "a door takes the payment", func() bool {
			return c.doors[i].Pay(id, "first").Status == http.StatusOK
		})
		return true
	})
	c.clients.notePayment(id, "first")
	c.followUp(func(door *rig.Shop) rig.Reply { return door.Act(id, "cancel", `{"even_if_confirmed": true}`) })
}

// checkPunctualPayers checks the orders for which the first payment attempt was sent before the deadline. Each of these
// orders must be confirmed, and must never have expired. The result is the number of checked orders.
func (s *stack) checkPunctualPayers(histories map[sale.OrderID][]wire.Order) (punctual int) {
	for id, began := range s.clients.paymentStarts {
		history := histories[id]
		if history[0].Status != sale.Unpaid || began.After(rig.Time(s.t, history[0].PayBy)) {
			continue
		}
		punctual++
		if history[1].Status != sale.Confirmed {
			s.t.Errorf("a payment was first sent in time at %v, but did not confirm the order: %+v", began, history)
		}
	}
	if punctual < 10 {
		s.t.Errorf("only %d buyers paid at the last moment, which is too few to prove anything", punctual)
	}
	return punctual
}

// checkPayments checks the payments in the last version of an order. If the order is confirmed, the payments with the
// status "applied" must add up to the order's total. If the order is not confirmed, no payment may have the status
// "applied". Each refund must be counted exactly once.
func (s *stack) checkPayments(history []wire.Order) {
	o := history[len(history)-1]
	var applied, partial, refunded int64
	for _, p := range o.Payments {
		refunded += p.Refunded
		if p.Status == sale.Applied {
			applied += p.Amount + p.Discount
		}
		if p.Status == sale.Partial {
			partial += p.Amount + p.Discount
		}
	}
	// An order can be confirmed before it is paid, but only in a sale that has no payment window.
	noWindow := s.clients.sales[o.Sale].PaymentWindow == 0
	owes := o.Status == sale.Confirmed && noWindow && applied == 0 && partial < o.Total
	if partial > 0 && !owes {
		s.t.Errorf("%+v has its final status, but still has a partial payment", o)
	}
	var wantApplied, wantRefunded int64
	if o.Status == sale.Confirmed && !owes {
		wantApplied = totalWhenLastPaid(history)
	}
	if s.clients.refunded[o.ID] {
		wantRefunded = refundAmount
	}
	if applied != wantApplied || refunded != wantRefunded {
		s.t.Errorf("%+v should have %d applied and %d refunded", o, wantApplied, wantRefunded)
	}
}

// totalWhenLastPaid returns the total that an order had when its last payment was applied. The current total may
// differ, because the order's lines may have changed since then.
func totalWhenLastPaid(history []wire.Order) (total int64) {
	most := 0
	for _, o := range history {
		applied := 0
		for _, p := range o.Payments {
			if p.Status == sale.Applied {
				applied++
			}
		}
		if applied > most || most == 0 {
			most = applied
			total = o.Total
		}
	}
	return total
}
