package e2e_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

// orderAndPay keeps ordering for up to three seconds, and pays for the first order that is accepted. It returns nil if
// no order is accepted.
func orderAndPay(door *rig.Shop, buyer string) *wire.Paid {
	start := time.Now()
	for time.Since(start) < 3*time.Second {
		if reply := door.Order(buyer); reply.Status == http.StatusAccepted {
			return new(rig.Decode[wire.Paid](door.Pay(reply.Order().ID, "rival")))
		}
		time.Sleep(100 * time.Millisecond)
	}
	return nil
}

func TestPaymentsThatRaceExpiryAndNewBuyersNeverOversell(t *testing.T) {
	t.Parallel()
	stores := rig.NewStores(t)
	first, second := startFleet(t, stores)
	doors := []*rig.Shop{first.Shop, second.Shop}
	const stock = 60
	first.Open(stock, rig.Window(1), rig.Limit(1))
	early := rig.AtOnce(stock, func(i int) wire.Order { return doors[i%2].Buy(fmt.Sprint("early-", i)) })

	// Each buyer in the list "early" pays at about the time when the buyer's order expires. Meanwhile, other buyers try
	// to order the units of the expired orders.
	payments := rig.AtOnce(2*stock, func(i int) *wire.Paid {
		door := doors[i%2]
		if i >= stock {
			return orderAndPay(door, fmt.Sprint("rival-", i))
		}
		time.Sleep(time.Duration(i) * 50 * time.Millisecond)
		return new(rig.Decode[wire.Paid](door.Pay(early[i].ID, "early")))
	})
	statuses := map[sale.PaymentStatus]int64{}
	for _, paid := range payments {
		if paid == nil {
			continue
		}
		statuses[paid.Payment.Status]++
		rig.Equal(t, "a payment is applied exactly when its order is confirmed",
			paid.Payment.Status == sale.Applied, paid.Order.Status == sale.Confirmed)
	}
	rig.Equal(t, "some payments came too late", statuses[sale.RefundDue] > 0, true)
	rig.Equal(t, "applied", statuses[sale.Applied], stock)
	holding := stores.Count(`SELECT COUNT(*) FROM orders WHERE status IN ('unpaid', 'confirmed')`)
	rig.Equal(t, "confirmed rows", holding, stock)
	totals := first.AwaitEmptyBacklog().Totals
	rig.Equal(t, "takings", totals.TakingsMinor, sale.SumOf(10000*stock))
	rig.Equal(t, "refunds due", totals.RefundDueMinor, sale.SumOf(10000*statuses[sale.RefundDue]))
}
