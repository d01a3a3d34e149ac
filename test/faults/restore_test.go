package faults_test

import (
	"strings"
	"testing"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

// backUp copies the ledger's tables, and returns a function that restores them in one transaction.
func backUp(t *testing.T, stores *rig.Stores) (restore func()) {
	tables := strings.Fields("sales items orders failures journal payment_references stock_keys deliveries receipts")
	for _, table := range tables {
		stores.Exec(`CREATE TABLE backup_` + table + ` AS SELECT * FROM ` + table)
	}
	return func() {
		tx := rig.Must(stores.DB.BeginTx(t.Context(), nil))(t)
		for _, table := range tables {
			rig.Must(tx.ExecContext(t.Context(), `DELETE FROM `+table))(t)
			rig.Must(tx.ExecContext(t.Context(), `INSERT INTO `+table+` SELECT * FROM backup_`+table))(t)
		}
		rig.Check(t, tx.Commit())
	}
}

func TestARestoredDatabasePausesTheSaleAndInvalidatesCursors(t *testing.T) {
	stores := newStores(t)
	p := stores.Run("serve")
	p.Open(5, rig.Window(600))
	kept := p.Buy("ann").ID
	restore := backUp(t, stores)
	p.Pay(kept, "a").Is("200")
	lost := p.Buy("bob").ID
	cursor := rig.Decode[wire.Events](p.Backend.Get("/v1/sales/kicks/events")).Next
	rig.Check(t, p.Doorbuster.Stop())

	restore()
	stores.Exec(`UPDATE orders SET pay_by = pay_by - INTERVAL 1 HOUR`) // simulate a restore that took an hour
	p = stores.Run("serve")
	rig.Eventually(t, "the sale is paused", func() bool {
		return p.Anyone.Get("/v1/sales/kicks").Outcome() == "200" && p.Sale().State == sale.Paused
	})
	rig.Eventually(t, "the lost order is unknown", func() bool { return p.Poll(lost).Outcome() == "order_not_found" })
	p.Order("cat").Is("sale_paused")
	p.Poll(kept).Is("200").Has(`{"status": "unpaid"}`)
	p.Pay(kept, "a").Is("200").Has(`{"payment": {"status": "applied"}}`)
	rig.Equal(t, "events", rig.Types(p.Events()), "order.unpaid order.confirmed")
	p.Backend.Get("/v1/sales/kicks/events?after=" + cursor).Is("cursor_gone")
	rig.Contains(t, p.Output(), "level=ERROR", "by a restore from a backup")

	p.Change(`{"paused": false}`).Is("200")
	p.Buy("cat")
	rig.Equal(t, "available", p.Available(), 3)
	rig.Equal(t, "audit", p.Audit(), "")
}

func TestTheGateOfASaleThatARestoreLostIsRemoved(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	restore := backUp(t, shop.Stores)
	shop.Open(5)
	shop.Buy("ann")
	restore()
	rig.Eventually(t, "its keys are gone", func() bool { return len(shop.Keys("doorbuster:{", ":kicks}:*")) == 0 })
	rig.Eventually(t, "the sale is gone", func() bool { return shop.Order("bob").Outcome() == "sale_not_found" })
}

func TestARepairAfterARestoreStillPausesTheSale(t *testing.T) {
	stores := newStores(t)
	shop := stores.Start()
	shop.Open(5)
	restore := backUp(t, stores)
	shop.Buy("ann")
	shop.Stop()

	restore()
	door := stores.Start(rig.NoWorker)
	door.Admin.Do("POST /v1/sales/kicks/repair", "").Is("200")
	rig.Equal(t, "state", door.Sale().State, sale.Paused)
}
