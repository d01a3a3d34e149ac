package store_test

import (
	"fmt"
	"testing"
	"time"

	"doorbuster/internal/codec"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/store/gate"
	"doorbuster/test/rig"
)

// writeReceipt stands for a door that has accepted the orders.
func (b bench) writeReceipt(id string, orders ...sale.Order) {
	b.t.Helper()
	rig.Check(b.t, b.WriteReceipts(b.t.Context(), store.ReceiptsOf(codec.Task{Receipt: id, Orders: orders})))
}

func (b bench) receipts() int64 { return b.Count(`SELECT COUNT(*) FROM receipts`) }

func TestARebuiltGateOpensOnlyOnceItsReceiptsAreRecorded(t *testing.T) {
	b := newBench(t, 3000)
	for i := range 10 {
		b.writeReceipt(fmt.Sprint(i), b.reserve(fmt.Sprint("buyer-", i, "-"), 250)...)
	}
	b.WipeRedis()
	b.follow()
	rig.Eventually(t, "the gate has settled", func() bool { return b.view().Phase == gate.Settled })
	b.writeReceipt("slow", unreserved("ann", "k"))

	b.reopen()
	b.wantUnits(sale.Units{Stock: 3000, Confirmed: 2501})
	rig.Equal(t, "receipts", b.receipts(), 0)
}

func TestASaleClosesOnlyOnceItsReceiptsAreRecorded(t *testing.T) {
	b := newBench(t, 5)
	forgotten := unreserved("ann", "k")
	b.writeReceipt("first", forgotten)
	endsAt := sale.Instant(time.Now().Add(-time.Second))
	rig.Must(b.Do(t.Context(), rig.Slug, sale.Configure{EndsAt: &endsAt}))(t)
	for range 2 {
		rig.Check(t, b.CloseIfOver(t.Context(), rig.Slug, 0))
	}
	rig.Equal(t, "closed", rig.Must(b.Sale(t.Context(), rig.Slug))(t).Closed, true)
	rig.Equal(t, "status", rig.Must(b.Order(t.Context(), forgotten.ID))(t).Status, sale.Confirmed)
}

func TestAReceiptIsLeftToItsTaskWhileItIsYoung(t *testing.T) {
	b := newBench(t, 5)
	b.writeReceipt("first", b.reserve("buyer-", 1)...)
	b.Exec(`UPDATE receipts SET written_ms = written_ms + 3600000`) // however slow the machine is
	rig.Check(t, b.RecordLeftOverReceipts(t.Context(), rig.Slug))
	b.wantUnits(sale.Units{Stock: 5, Queued: 1})

	b.Exec(`UPDATE receipts SET written_ms = written_ms - 3600000 - 5000`)
	rig.Check(t, b.RecordLeftOverReceipts(t.Context(), rig.Slug))
	b.wantUnits(sale.Units{Stock: 5, Confirmed: 1})
	rig.Equal(t, "receipts", b.receipts(), 0)
}

func TestTheReceiptsOfASaleThatIsGoneAreDeleted(t *testing.T) {
	b := newBench(t, 5)
	o := unreserved("ann", "k")
	o.ID = sale.NewOrderID("gone", "ann", "k")
	b.writeReceipt("first", o)
	b.Exec(`UPDATE receipts SET written_ms = 0`)
	rig.Check(t, b.RecordLeftOverReceipts(t.Context(), "gone"))
	rig.Equal(t, "receipts", b.receipts(), 0)
}
