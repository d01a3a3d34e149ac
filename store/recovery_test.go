package store_test

import (
	"testing"

	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/test/rig"
)

func TestRecoveryRecordsNoOrderAgainWhileRedisRefusesWrites(t *testing.T) {
	t.Parallel()
	redis := rig.PrivateRedis(t)
	f := fixtureOn(t, rig.StoresWith(t, redis.URL(), store.Single), 3)
	orders := f.reserve("ann", 2)
	rig.Check(t, redis.Client.ACLSetUser(t.Context(), "default", "-@write").Err())
	// Redis refuses writes, so the gate still shows this order as queued after it is recorded.
	f.record(orders[:1])

	if err := f.Commands.RecoverReservations(t.Context(), rig.Slug, 0); err == nil {
		t.Error("recovery continued although the gate is missing journal entries")
	}
	rig.Equal(t, "orders while the gate is behind", f.Count(`SELECT COUNT(*) FROM orders`), 1)

	rig.Check(t, redis.Client.ACLSetUser(t.Context(), "default", "+@write").Err())
	rig.Check(t, f.Commands.RecoverReservations(t.Context(), rig.Slug, 0))
	f.wantUnits(sale.Units{Stock: 3, Confirmed: 2})
}

func TestAStuckReceiptIsRetriedOnlyAfterItsOwnDelay(t *testing.T) {
	f := newFixture(t, 5)
	f.writeReceipt("old", f.reserve("ann", 1)...)
	f.writeReceipt("new", f.reserve("bob", 1)...)
	f.Exec(`UPDATE receipts SET problem = 'damaged'`)
	f.Exec(`UPDATE receipts SET written_ms = 1 WHERE id = 'old'`)
	overdue := rig.Must(f.Commands.OverdueReceipts(t.Context(), 0))(t)
	rig.Same(t, "receipts to try", overdue, receiptNames("old", rig.Slug))
	rig.Equal(t, "still stuck", f.Count(`SELECT COUNT(*) FROM receipts WHERE id = 'new' AND problem <> ''`), 1)
}

func TestALockedReceiptBlocksNoOtherReceipts(t *testing.T) {
	rig.NeedServers(t)
	f := newFixture(t, 5)
	slugs, orders := f.createOtherSales(20)
	f.writeReceipt("first", orders...)
	locker := rig.Must(f.DB.BeginTx(t.Context(), nil))(t)
	defer locker.Rollback()
	const lock = `UPDATE receipts SET size = size WHERE slug = 'other-0' AND id = 'first'`
	rig.Must(locker.ExecContext(t.Context(), lock))(t)

	f.recordReceipts(receiptNames("first", slugs[1:]...))
	rig.Equal(t, "orders", f.Count(`SELECT COUNT(*) FROM orders`), 19)
	rig.Equal(t, "transactions", f.Count(`SELECT COUNT(DISTINCT at) FROM journal WHERE seq = 2`), 1)
}

func TestASaleThatIsPurgedIsNeverDue(t *testing.T) {
	f := newFixture(t, 5)
	dueWhen := func(deleted int) int {
		f.Exec(`UPDATE sales SET deleted = ?, job_due_ms = 1`, deleted)
		return len(rig.Must(f.Ledger.DueSales(t.Context()))(t))
	}
	rig.Equal(t, "due sales during the purge", dueWhen(1), 1)
	// During an upgrade, a worker of an older release (format version 2) may delete the remaining data of a deleted
	// sale. That worker does not reset the column job_due_ms. Even so, DueSales must not return the sale.
	rig.Equal(t, "due sales after the purge", dueWhen(2), 0)
}

func TestAFullWaitingListHasATenthMoreRoomForOrdersThatFit(t *testing.T) {
	f := newFixture(t, 2, rig.WaitingList, rig.Limit(2))
	f.reserve("ann", 1)
	wantsTwo := func(buyer string) sale.Request {
		r := request(buyer, "k")
		r.Lines[0].Quantity = 2
		return r
	}
	rig.Equal(t, "the first order on the waiting list", f.refusalOf(wantsTwo("bob")), "")
	setLength := func(n int) { rig.Check(t, f.Redis.HSet(t.Context(), f.Key("meta"), "waiting", n).Err()) }

	setLength(sale.MaxWaiting)
	rig.Equal(t, "an order that does not fit", f.refusalOf(wantsTwo("cat")), sale.SoldOut)
	rig.Equal(t, "an order that fits", f.refusalOf(request("dan", "k")), "")
	setLength(sale.MaxWaiting*11/10 + 1)
	rig.Equal(t, "an order that fits, when the list is over 110% full", f.refusalOf(request("eve", "k")), sale.SoldOut)
}
