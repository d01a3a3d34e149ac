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

// writeReceipt writes receipts for the orders, as a door does when it accepts them.
func (f fixture) writeReceipt(id string, orders ...sale.Order) {
	f.t.Helper()
	var receipts []ledger.Receipt
	for _, ofSale := range sale.BySale(orders) {
		receipts = append(receipts, ledger.NewReceipt(id, ofSale))
	}
	rig.Check(f.t, f.Reservations.WriteReceipts(f.t.Context(), receipts))
}

func (f fixture) receipts() int64 { return f.Count(`SELECT COUNT(*) FROM receipts`) }

func TestARebuiltGateOpensOnlyOnceItsReceiptsAreRecorded(t *testing.T) {
	f := newFixture(t, 3000)
	for i := range 10 {
		f.writeReceipt(fmt.Sprint(i), f.reserve(fmt.Sprint("buyer-", i, "-"), 250)...)
	}
	f.WipeRedis()
	f.syncStep()
	rig.Eventually(t, "the gate's warm-up is over", func() bool { return f.view().Phase == gate.WarmedUp })
	f.writeReceipt("slow", unreserved("ann", "k"))

	f.syncUntilReady()
	f.wantUnits(sale.Units{Stock: 3000, Confirmed: 2501})
	rig.Equal(t, "receipts", f.receipts(), 0)
}

func TestASaleClosesOnlyOnceItsReceiptsAreRecorded(t *testing.T) {
	f := newFixture(t, 5)
	forgotten := unreserved("ann", "k")
	f.writeReceipt("first", forgotten)
	endsAt := sale.Instant(time.Now().Add(-time.Second))
	rig.Must(f.Commands.Do(t.Context(), rig.Slug, sale.Configure{EndsAt: &endsAt}))(t)
	for range 2 {
		rig.Check(t, f.Schedule.CloseIfOver(t.Context(), rig.Slug, 0))
	}
	rig.Equal(t, "closed", rig.Must(f.Ledger.Sale(t.Context(), rig.Slug))(t).Closed, true)
	rig.Equal(t, "status", rig.Must(f.Queries.Order(t.Context(), forgotten.ID))(t).Status, sale.Confirmed)
}

func TestAReceiptIsLeftToItsTaskWhileItIsYoung(t *testing.T) {
	f := newFixture(t, 5)
	f.writeReceipt("first", f.reserve("buyer-", 1)...)
	rig.Equal(t, "young receipts", len(rig.Must(f.Commands.OverdueReceipts(t.Context(), time.Hour))(t)), 0)

	f.Exec(`UPDATE receipts SET written_ms = written_ms - 3600000`)
	overdue := rig.Must(f.Commands.OverdueReceipts(t.Context(), time.Hour))(t)
	rig.Same(t, "old receipts", overdue, receiptNames("first", rig.Slug))
}

func receiptNames(id string, slugs ...string) (names []ledger.ReceiptName) {
	for _, slug := range slugs {
		names = append(names, ledger.ReceiptName{Sale: slug, ID: id})
	}
	return names
}

// recordReceipts records the receipts and retries after errors, as a worker does. The retries are needed on a busy
// machine. There, a transaction can be so slow that RecordReceipts treats the transaction as blocked and returns an
// error.
func (f fixture) recordReceipts(names []ledger.ReceiptName) {
	f.t.Helper()
	rig.Eventually(f.t, "the receipts are gone", func() bool {
		return f.Commands.RecordReceipts(f.t.Context(), names) == nil
	})
}

// createOtherSales creates n more sales. It returns their slugs, and one unrecorded order for each sale.
func (f fixture) createOtherSales(n int) (slugs []string, orders []sale.Order) {
	for i := range n {
		slug := fmt.Sprint("other-", i)
		create := rig.Must(rig.NewSale(5, rig.Named(slug), rig.Limit(1)).Create())(f.t)
		rig.Must(f.BackOffice.Create(f.t.Context(), create))(f.t)
		o := unreserved(fmt.Sprint("buyer-", i), "k")
		o.ID = sale.NewOrderID(slug, o.Buyer, "k")
		slugs, orders = append(slugs, slug), append(orders, o)
	}
	return slugs, orders
}

func TestTheReceiptsOfASaleThatIsGoneAreDeleted(t *testing.T) {
	f := newFixture(t, 5)
	o := unreserved("ann", "k")
	o.ID = sale.NewOrderID("gone", "ann", "k")
	f.writeReceipt("first", o, unreserved("ann", "k"))
	f.recordReceipts(receiptNames("first", "gone", rig.Slug))
	rig.Equal(t, "receipts", f.receipts(), 0)
}

func TestWhoeverRecordsOneReceiptRecordsAllThatAreWaiting(t *testing.T) {
	f := newFixture(t, 5000)
	for i := range 12 {
		f.writeReceipt(fmt.Sprintf("%02d", i), f.reserve(fmt.Sprint("buyer-", i, "-"), 100)...)
	}
	f.recordReceipts(receiptNames("00", rig.Slug))
	rig.Equal(t, "orders", f.Count(`SELECT COUNT(*) FROM orders`), command.MaxPerTransaction)
	rig.Equal(t, "receipts", f.receipts(), 2)

	f.recordReceipts(receiptNames("09", rig.Slug))
	rig.Equal(t, "receipts, after a task whose own receipt was gone", f.receipts(), 2)
}

func TestAReceiptIsDeletedOnlyByTheTransactionThatRecordsIt(t *testing.T) {
	f := newFixture(t, 5)
	f.writeReceipt("first", f.reserve("buyer-", 2)...)
	f.Exec(`ALTER TABLE journal RENAME TO journal_away`)
	wantErrorNaming(t, f.Commands.RecordReceipts(t.Context(), receiptNames("first", rig.Slug)), rig.Slug)
	rig.Equal(t, "receipts", f.receipts(), 1)
	rig.Equal(t, "orders", f.Count(`SELECT COUNT(*) FROM orders`), 0)

	f.Exec(`ALTER TABLE journal_away RENAME TO journal`)
	f.recordReceipts(receiptNames("first", rig.Slug))
	rig.Equal(t, "receipts", f.receipts(), 0)
	rig.Equal(t, "orders", f.Count(`SELECT COUNT(*) FROM orders`), 2)
}

func TestSalesThatShareATransactionEachKeepTheirOwnLimits(t *testing.T) {
	f := newFixture(t, 5)
	slugs, orders := f.createOtherSales(20)
	f.writeReceipt("first", orders...)
	f.recordReceipts(receiptNames("first", slugs...))
	rig.Equal(t, "transactions", f.Count(`SELECT COUNT(DISTINCT at) FROM journal WHERE seq = 2`), 1)

	pastTheLimit, newcomer := orders[3], orders[4]
	pastTheLimit.ID = sale.NewOrderID(slugs[3], pastTheLimit.Buyer, "again")
	newcomer.Buyer = pastTheLimit.Buyer
	newcomer.ID = sale.NewOrderID(slugs[4], newcomer.Buyer, "k")
	f.writeReceipt("second", pastTheLimit, newcomer, orders[5])
	f.recordReceipts(receiptNames("second", slugs[3:6]...))
	rig.Equal(t, "orders", f.Count(`SELECT COUNT(*) FROM orders`), 21)
	rig.Equal(t, "failures", f.Count(`SELECT COUNT(*) FROM failures WHERE id = ?`, string(pastTheLimit.ID)), 1)
	for _, slug := range slugs {
		rig.Equal(t, "problems of "+slug, len(rig.Must(f.BackOffice.Audit(t.Context(), slug))(t)), 0)
	}
}

func TestARefusedRowFailsNoOrderOfAnotherSale(t *testing.T) {
	f := newFixture(t, 5)
	slugs, orders := f.createOtherSales(5)
	f.RefuseBuyer("buyer-2")
	f.writeReceipt("first", orders...)
	f.recordReceipts(receiptNames("first", slugs...))
	rig.Equal(t, "orders", f.Count(`SELECT COUNT(*) FROM orders`), 4)
	rig.Equal(t, "rejected", f.Count(`SELECT COUNT(*) FROM failures WHERE id = ?`, string(orders[2].ID)), 1)
	rig.Equal(t, "receipts", f.receipts(), 0)
}

func TestALockedSaleBlocksNoOtherSaleInItsTaskAndDoesNotStarve(t *testing.T) {
	rig.NeedServers(t)
	f := newFixture(t, 5)
	slugs, orders := f.createOtherSales(5)
	f.writeReceipt("first", orders...)
	locker := rig.Must(f.DB.BeginTx(t.Context(), nil))(t)
	defer locker.Rollback()
	rig.Must(locker.ExecContext(t.Context(), `UPDATE sales SET closed = closed WHERE slug = 'other-1'`))(t)

	wantErrorNaming(t, f.Commands.RecordReceipts(t.Context(), receiptNames("first", slugs...)), "other-1")
	rig.Equal(t, "orders", f.Count(`SELECT COUNT(*) FROM orders`), 4)
	rig.Check(t, locker.Rollback())
	rig.Eventually(t, "the transaction that waited for the lock records it", func() bool { return f.receipts() == 0 })
}

func TestManyLockedSalesLeaveConnectionsForTheOthers(t *testing.T) {
	rig.NeedServers(t)
	f := newFixture(t, 5)
	slugs, orders := f.createOtherSales(40)
	f.writeReceipt("first", orders...)
	locker := rig.Must(f.DB.BeginTx(t.Context(), nil))(t)
	defer locker.Rollback()
	for _, slug := range slugs {
		rig.Must(locker.ExecContext(t.Context(), `UPDATE sales SET closed = closed WHERE slug = ?`, slug))(t)
	}

	wantErrorNaming(t, f.Commands.RecordReceipts(t.Context(), receiptNames("first", slugs...)), "other-")
	// Give every started transaction time to take a database connection.
	time.Sleep(time.Second)
	f.record(f.reserve("ann", 1))
	const waiting = `SELECT COUNT(*) FROM information_schema.processlist
		WHERE db = DATABASE() AND info LIKE '%FOR UPDATE'`
	if n := f.Count(waiting); n < 1 || n > 4 {
		t.Errorf("%d transactions wait for a lock, want 1 to 4", n)
	}
}

func TestADamagedReceiptIsAnErrorThatNamesItUntilItIsRepaired(t *testing.T) {
	f := newFixture(t, 5)
	slugs, orders := f.createOtherSales(2)
	f.writeReceipt("first", orders...)
	f.Exec(`UPDATE receipts SET body = 'garbled' WHERE slug = 'other-0'`)
	for range 2 {
		err := f.Commands.RecordReceipts(t.Context(), receiptNames("first", slugs...))
		wantErrorNaming(t, err, "receipt first of other-0")
	}
	later := orders[0]
	later.Buyer, later.ID = "ann", sale.NewOrderID(slugs[0], "ann", "k")
	f.writeReceipt("second", later)
	f.recordReceipts(receiptNames("second", slugs[0]))
	rig.Equal(t, "orders", f.Count(`SELECT COUNT(*) FROM orders`), 2)

	f.Exec(`UPDATE receipts SET body = ?, written_ms = 1`, ledger.NewReceipt("first", orders[:1]).Body)
	f.recordReceipts(rig.Must(f.Commands.OverdueReceipts(t.Context(), time.Hour))(t))
	rig.Equal(t, "orders", f.Count(`SELECT COUNT(*) FROM orders`), 3)
}
