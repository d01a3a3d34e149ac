package worker_test

import (
	"testing"

	"doorbuster/sale"
	"doorbuster/test/rig"
)

func TestASaleWithNothingToDoIsNotDue(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1, rig.WaitingList, rig.Window(1))
	first := shop.Buy("ann").ID
	shop.Change(`{"payment_window_seconds": 600}`).Is("200")
	second := shop.Order("bob").Is("202").Order().ID
	third := shop.Join("cat", "1 shoe").ID
	shop.Await(first, sale.Expired)
	served := shop.Await(second, sale.Unpaid)
	shop.StillWaits(third)

	expires, ends := rig.Time(t, served.PayBy).UnixMilli(), rig.Time(t, shop.Sale().EndsAt).UnixMilli()
	rig.Eventually(t, "the sale is due at its next deadline and at its end", func() bool {
		return shop.Count(`SELECT COUNT(*) FROM sales WHERE expiry_due_ms = ? AND job_due_ms = ?`, expires, ends) == 1
	})
}

func TestAWorkerFinishesAnInterruptedDeletion(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1)
	shop.Buy("ann")
	shop.EndAndClose()
	shop.Exec(`ALTER TABLE failures RENAME TO failures_away`)
	shop.Admin.Do("DELETE /v1/sales/kicks?confirm=kicks", "").Is("unavailable")
	shop.Exec(`ALTER TABLE failures_away RENAME TO failures`)
	// The failed DELETE request still has a lease on the sale, so workers cannot finish the deletion. End the lease
	// now, instead of waiting one minute until the lease expires.
	shop.Exec(`UPDATE leases SET until_ms = 0`)
	rig.Eventually(t, "the sale is purged", func() bool { return shop.Count(`SELECT COUNT(*) FROM journal`) == 0 })
}
