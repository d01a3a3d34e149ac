package e2e_test

import (
	"fmt"
	"testing"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

func TestPaymentsThatRaceExpiryAndNewBuyersNeverOversell(t *testing.T) {
	t.Parallel()
	stores := rig.NewStores(t)
	first, second := fleet(t, stores)
	doors := []*rig.Shop{first.Shop, second.Shop}
	const stock = 60
	first.Open(stock, rig.Window(1), rig.Limit(1))
	early := rig.AtOnce(stock, func(i int) wire.Order { return doors[i%2].Buy(fmt.Sprint("early-", i)) })

	// Each early buyer pays somewhere around the expiry, and a rival waits for the unit.
	payments := rig.AtOnce(2*stock, func(i int) (paid []wire.Paid) {
		door := doors[i%2]
		if i < stock {
			time.Sleep(time.Duration(i) * 50 * time.Millisecond)
			return append(paid, rig.Decode[wire.Paid](door.Pay(early[i].ID, "early")))
		}
		for start := time.Now(); time.Since(start) < 3*time.Second; time.Sleep(100 * time.Millisecond) {
			if reply := door.Order(fmt.Sprint("rival-", i)); reply.Status == 202 {
				return append(paid, rig.Decode[wire.Paid](door.Pay(reply.Order().ID, "rival")))
			}
		}
		return nil
	})
	statuses := map[sale.PaymentStatus]int64{}
	for _, paid := range payments {
		for _, p := range paid {
			statuses[p.Payment.Status]++
			rig.Equal(t, "applied is confirmed", p.Payment.Status == sale.Applied, p.Order.Status == sale.Confirmed)
		}
	}
	rig.Equal(t, "some came too late", statuses[sale.RefundDue] > 0, true)
	rig.Equal(t, "applied", statuses[sale.Applied], stock)
	rig.Equal(t, "confirmed rows", stores.Count(`SELECT COUNT(*) FROM orders WHERE status IN ('unpaid', 'confirmed')`), stock)
	totals := first.Drained().Totals
	rig.Equal(t, "takings", totals.TakingsMinor, sale.SumOf(10000*stock))
	rig.Equal(t, "refunds due", totals.RefundDueMinor, sale.SumOf(10000*statuses[sale.RefundDue]))
}
