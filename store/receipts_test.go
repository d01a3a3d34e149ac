package store_test

import (
	"fmt"
	"testing"
	"time"

	"doorbuster/sale"
	"doorbuster/store/command"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
	"doorbuster/test/rig"
)

// writeReceipt stands for a door that has accepted the orders.
func (b bench) writeReceipt(id string, orders ...sale.Order) {
	b.t.Helper()
	var receipts []ledger.Receipt
	for _, ofSale := range sale.BySale(orders) {
		receipts = append(receipts, ledger.NewReceipt(id, ofSale))
	}
	rig.Check(b.t, b.Reservations.WriteReceipts(b.t.Context(), receipts))
}

func (b bench) receipts() int64 { return b.Count(`SELECT COUNT(*) FROM receipts`) }

func TestARebuiltGateOpensOnlyOnceItsReceiptsAreRecorded(t *testing.T) {
	b := newBench(t, 3000)
	for i := range 10 {
		b.writeReceipt(fmt.Sprint(i), b.reserve(fmt.Sprint("buyer-", i, "-"), 250)...)
	}
	b.WipeRedis()
	b.follow()
	rig.Eventually(t, "the gate has settled", func() bool { return b.view().Phase == gate.WarmedUp })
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
	rig.Must(b.Commands.Do(t.Context(), rig.Slug, sale.Configure{EndsAt: &endsAt}))(t)
	for range 2 {
		rig.Check(t, b.Schedule.CloseIfOver(t.Context(), rig.Slug, 0))
	}
	rig.Equal(t, "closed", rig.Must(b.Ledger.Sale(t.Context(), rig.Slug))(t).Closed, true)
	rig.Equal(t, "status", rig.Must(b.Queries.Order(t.Context(), forgotten.ID))(t).Status, sale.Confirmed)
}

func TestAReceiptIsLeftToItsTaskWhileItIsYoung(t *testing.T) {
	b := newBench(t, 5)
	b.writeReceipt("first", b.reserve("buyer-", 1)...)
	rig.Equal(t, "young receipts", len(rig.Must(b.Commands.OverdueReceipts(t.Context(), time.Hour))(t)), 0)

	b.Exec(`UPDATE receipts SET written_ms = written_ms - 3600000`)
	rig.Same(t, "old receipts", rig.Must(b.Commands.OverdueReceipts(t.Context(), time.Hour))(t), named("first", rig.Slug))
}

func named(id string, slugs ...string) (names []ledger.ReceiptName) {
	for _, slug := range slugs {
		names = append(names, ledger.ReceiptName{Sale: slug, ID: id})
	}
	return names
}

// recordReceipts does what a task does, with its retries. A busy machine may make a sale seem to stand still.
func (b bench) recordReceipts(names []ledger.ReceiptName) {
	b.t.Helper()
	rig.Eventually(b.t, "the receipts are gone", func() bool { return b.Commands.RecordReceipts(b.t.Context(), names) == nil })
}

// openOthers creates more sales, and returns their slugs with an order for each.
func (b bench) openOthers(n int) (slugs []string, orders []sale.Order) {
	for i := range n {
		slug := fmt.Sprint("other-", i)
		rig.Must(b.BackOffice.Create(b.t.Context(), rig.Must(rig.NewSale(5, rig.Named(slug), rig.Limit(1)).Create())(b.t)))(b.t)
		o := unreserved(fmt.Sprint("buyer-", i), "k")
		o.ID = sale.NewOrderID(slug, o.Buyer, "k")
		slugs, orders = append(slugs, slug), append(orders, o)
	}
	return slugs, orders
}

func TestTheReceiptsOfASaleThatIsGoneAreDeleted(t *testing.T) {
	b := newBench(t, 5)
	o := unreserved("ann", "k")
	o.ID = sale.NewOrderID("gone", "ann", "k")
	b.writeReceipt("first", o, unreserved("ann", "k"))
	b.recordReceipts(named("first", "gone", rig.Slug))
	rig.Equal(t, "receipts", b.receipts(), 0)
}

func TestWhoeverRecordsOneReceiptRecordsAllThatAreWaiting(t *testing.T) {
	b := newBench(t, 5000)
	for i := range 12 {
		b.writeReceipt(fmt.Sprintf("%02d", i), b.reserve(fmt.Sprint("buyer-", i, "-"), 100)...)
	}
	b.recordReceipts(named("00", rig.Slug))
	rig.Equal(t, "orders", b.Count(`SELECT COUNT(*) FROM orders`), command.MaxPerTransaction)
	rig.Equal(t, "receipts", b.receipts(), 2)

	b.recordReceipts(named("09", rig.Slug))
	rig.Equal(t, "receipts, after a task whose own receipt was gone", b.receipts(), 2)
}

func TestAReceiptIsDeletedOnlyByTheTransactionThatRecordsIt(t *testing.T) {
	b := newBench(t, 5)
	b.writeReceipt("first", b.reserve("buyer-", 2)...)
	b.Exec(`ALTER TABLE journal RENAME TO journal_away`)
	wantErrorNaming(t, b.Commands.RecordReceipts(t.Context(), named("first", rig.Slug)), rig.Slug)
	rig.Equal(t, "receipts", b.receipts(), 1)
	rig.Equal(t, "orders", b.Count(`SELECT COUNT(*) FROM orders`), 0)

	b.Exec(`ALTER TABLE journal_away RENAME TO journal`)
	b.recordReceipts(named("first", rig.Slug))
	rig.Equal(t, "receipts", b.receipts(), 0)
	rig.Equal(t, "orders", b.Count(`SELECT COUNT(*) FROM orders`), 2)
}

func TestSalesThatShareATransactionEachKeepTheirOwnRules(t *testing.T) {
	b := newBench(t, 5)
	slugs, orders := b.openOthers(20)
	b.writeReceipt("first", orders...)
	b.recordReceipts(named("first", slugs...))
	rig.Equal(t, "transactions", b.Count(`SELECT COUNT(DISTINCT at) FROM journal WHERE seq = 2`), 1)

	pastTheLimit, newcomer := orders[3], orders[4]
	pastTheLimit.ID = sale.NewOrderID(slugs[3], pastTheLimit.Buyer, "again")
	newcomer.Buyer = pastTheLimit.Buyer
	newcomer.ID = sale.NewOrderID(slugs[4], newcomer.Buyer, "k")
	b.writeReceipt("second", pastTheLimit, newcomer, orders[5])
	b.recordReceipts(named("second", slugs[3:6]...))
	rig.Equal(t, "orders", b.Count(`SELECT COUNT(*) FROM orders`), 21)
	rig.Equal(t, "failures", b.Count(`SELECT COUNT(*) FROM failures WHERE id = ?`, string(pastTheLimit.ID)), 1)
	for _, slug := range slugs {
		rig.Equal(t, "problems of "+slug, len(rig.Must(b.BackOffice.Audit(t.Context(), slug))(t)), 0)
	}
}

func TestARefusedRowFailsNoOrderOfAnotherSale(t *testing.T) {
	b := newBench(t, 5)
	slugs, orders := b.openOthers(5)
	b.RefuseBuyer("buyer-2")
	b.writeReceipt("first", orders...)
	b.recordReceipts(named("first", slugs...))
	rig.Equal(t, "orders", b.Count(`SELECT COUNT(*) FROM orders`), 4)
	rig.Equal(t, "rejected", b.Count(`SELECT COUNT(*) FROM failures WHERE id = ?`, string(orders[2].ID)), 1)
	rig.Equal(t, "receipts", b.receipts(), 0)
}

func TestALockedSaleHoldsUpNoOtherInItsTaskAndDoesNotStarve(t *testing.T) {
	rig.NeedServers(t)
	b := newBench(t, 5)
	slugs, orders := b.openOthers(5)
	b.writeReceipt("first", orders...)
	locker := rig.Must(b.DB.BeginTx(t.Context(), nil))(t)
	defer locker.Rollback()
	rig.Must(locker.ExecContext(t.Context(), `UPDATE sales SET closed = closed WHERE slug = 'other-1'`))(t)

	wantErrorNaming(t, b.Commands.RecordReceipts(t.Context(), named("first", slugs...)), "other-1")
	rig.Equal(t, "orders", b.Count(`SELECT COUNT(*) FROM orders`), 4)
	rig.Check(t, locker.Rollback())
	rig.Eventually(t, "the transaction that waited for the lock records it", func() bool { return b.receipts() == 0 })
}

func TestManyLockedSalesLeaveConnectionsForTheOthers(t *testing.T) {
	rig.NeedServers(t)
	b := newBench(t, 5)
	slugs, orders := b.openOthers(40)
	b.writeReceipt("first", orders...)
	locker := rig.Must(b.DB.BeginTx(t.Context(), nil))(t)
	defer locker.Rollback()
	for _, slug := range slugs {
		rig.Must(locker.ExecContext(t.Context(), `UPDATE sales SET closed = closed WHERE slug = ?`, slug))(t)
	}

	wantErrorNaming(t, b.Commands.RecordReceipts(t.Context(), named("first", slugs...)), "other-")
	time.Sleep(time.Second) // in which every transaction that was started takes a connection
	b.record(b.reserve("ann", 1))
	const waiting = `SELECT COUNT(*) FROM information_schema.processlist
		WHERE db = DATABASE() AND info LIKE '%FOR UPDATE'`
	if n := b.Count(waiting); n < 1 || n > 4 {
		t.Errorf("%d transactions wait for a lock, want 1 to 4", n)
	}
}

func TestADamagedReceiptIsAnErrorThatNamesItUntilItIsMended(t *testing.T) {
	b := newBench(t, 5)
	slugs, orders := b.openOthers(2)
	b.writeReceipt("first", orders...)
	b.Exec(`UPDATE receipts SET body = 'garbled' WHERE slug = 'other-0'`)
	for range 2 {
		wantErrorNaming(t, b.Commands.RecordReceipts(t.Context(), named("first", slugs...)), "receipt first of other-0")
	}
	later := orders[0]
	later.Buyer, later.ID = "ann", sale.NewOrderID(slugs[0], "ann", "k")
	b.writeReceipt("second", later)
	b.recordReceipts(named("second", slugs[0]))
	rig.Equal(t, "orders", b.Count(`SELECT COUNT(*) FROM orders`), 2)

	b.Exec(`UPDATE receipts SET body = ?, written_ms = 1`, ledger.NewReceipt("first", orders[:1]).Body)
	b.recordReceipts(rig.Must(b.Commands.OverdueReceipts(t.Context(), time.Hour))(t))
	rig.Equal(t, "orders", b.Count(`SELECT COUNT(*) FROM orders`), 3)
}
