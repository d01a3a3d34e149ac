package store_test

import (
	"strings"
	"testing"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
	"doorbuster/test/rig"
)

// These tests damage one record. They check that the error message identifies that record, and that other records still
// work.

func wantErrorNaming(t *testing.T, err error, name string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), name) {
		t.Errorf("got %v, want an error that names %s", err, name)
	}
}

func (f fixture) audit() string {
	f.t.Helper()
	return strings.Join(rig.Must(f.BackOffice.Audit(f.t.Context(), rig.Slug))(f.t), "\n")
}

func TestADamagedOrderAtTheGateFailsAloneAndTheGateIsRebuilt(t *testing.T) {
	f := newFixture(t, 5)
	orders := f.reserve("buyer-", 3)
	f.writeReceipt("first", orders...)
	damaged := orders[1].ID
	record := rig.Must(f.Redis.HGet(t.Context(), f.Key("orders"), damaged.Key()).Result())(t)
	badPrice := strings.Replace(record, "\t10000\n", "\t1o000\n", 1)
	rig.Check(t, f.Redis.HSet(t.Context(), f.Key("orders"), damaged.Key(), badPrice).Err())

	_, found, err := f.Gate().Orders(t.Context(), rig.Slug, []sale.OrderID{orders[0].ID, damaged})
	rig.Check(t, err)
	rig.Equal(t, "its neighbour's price", found[0].Total(), 10000)
	wantErrorNaming(t, found[1].Damage, string(damaged))

	_, err = f.Queries.Order(t.Context(), damaged)
	wantErrorNaming(t, err, string(damaged))
	rig.Equal(t, "phase", f.view().Phase, gate.Dirty)
	f.syncUntilReady()
	rig.Equal(t, "its price", rig.Must(f.Queries.Order(t.Context(), damaged))(t).Total(), 10000)
	f.wantUnits(sale.Units{Stock: 5, Confirmed: 3})
}

func TestADamagedOrderFailsOnlyTheListOfItsBuyerAndTheGateIsRebuilt(t *testing.T) {
	f := newFixture(t, 5)
	orders := f.reserve("buyer-", 2)
	f.record(orders)
	rig.Check(t, f.Redis.HSet(t.Context(), f.Key("orders"), orders[0].ID.Key(), "\tgarbled").Err())

	buyers := []string{"buyer-0", "a buyer without orders", "buyer-1"}
	lists := rig.Must(f.Gate().OrdersOfBuyers(t.Context(), rig.Slug, buyers, 5))(t)
	wantErrorNaming(t, lists[0].Damage, string(orders[0].ID))
	rig.Same(t, "the second list", lists[1], gate.BuyerOrders{Phase: gate.Ready})
	rig.Check(t, lists[2].Damage)
	rig.Equal(t, "the order in the third list", lists[2].Orders[0].ID, orders[1].ID)

	_, err := f.Queries.BuyerOrders(t.Context(), rig.Slug, "buyer-0", false)
	wantErrorNaming(t, err, string(orders[0].ID))
	rig.Equal(t, "phase", f.view().Phase, gate.Dirty)
	f.syncUntilReady()
	rig.Equal(t, "orders", rig.Must(f.Queries.BuyerOrders(t.Context(), rig.Slug, "buyer-0", false))(t).Len(), 1)
}

func TestAGateWithDamagedDataSellsNothing(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]struct{ key, field, value string }{
		"a price":   {key: "items", field: "shoe", value: "0\t0\t0\t0\t5\t0\t0\t1o000\t"},
		"a count":   {key: "items", field: "shoe", value: "x\t0\t0\t0\t5\t0\t0\t10000\t"},
		"a buyer":   {key: "buyers", field: "ann", value: "garbled"},
		"the pause": {key: "meta", field: "settings", value: "1\t9999999999999\t0\t0\t0\t1\tx000\tEUR\t"},
		"the end":   {key: "meta", field: "settings", value: "1\tsoon\t0\t0\t0\t1\t0000\tEUR\t"},
		"an escrow": {key: "meta", field: "escrows", value: "garbled"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 5)
			rig.Check(t, f.Redis.HSet(t.Context(), f.Key(damage.key), damage.field, damage.value).Err())
			reserved := rig.Must(f.Reservations.Reserve(t.Context(), []sale.Request{request("ann", "k")}, 10))(t)
			rig.Equal(t, "decided", reserved[0].Decided(), false)
			rig.Equal(t, "phase", rig.Must(f.Gate().Status(t.Context(), rig.Slug))(t).Phase, gate.Dirty)
			f.syncStep() // this step discards the damaged gate
			f.syncUntilReady()
			rig.Equal(t, "price", f.reserve("ann", 1)[0].Total(), 10000)
		})
	}
}

func TestADamagedRowRefusesOnlyCommandsOnItsOrder(t *testing.T) {
	f := newFixture(t, 5, rig.Window(600), rig.Limit(1))
	orders := f.reserve("buyer-", 2)
	f.record(orders)
	damaged := orders[0].ID
	f.Exec(`UPDATE orders SET details = 'garbled' WHERE id = ?`, string(damaged))

	results := rig.Must(f.Commands.Commit(t.Context(), rig.Slug,
		sale.Pay{ID: damaged, Reference: "a"},
		sale.Pay{ID: orders[1].ID, Reference: "b"},
		sale.Record{Order: unreserved("buyer-0", "another")},
	))(t)
	wantErrorNaming(t, results[0].Err, string(damaged))
	rig.Equal(t, "its neighbour", results[1].Order.Status, sale.Confirmed)
	rig.Equal(t, "the damaged order still counts against its buyer's limit", results[2].Order.Reason, sale.LimitReached)
	rig.Equal(t, "the damaged row is unchanged", f.Count(`SELECT COUNT(*) FROM orders WHERE details = 'garbled'`), 1)
	rig.Contains(t, f.audit(), string(damaged)+" cannot be read")

	rig.Check(t, f.Gates.Repair(t.Context(), rig.Slug))
	paid := rig.Must(f.Commands.Do(t.Context(), rig.Slug, sale.Pay{ID: damaged, Reference: "a"}))(t)
	rig.Equal(t, "the status after the repair", paid.Order.Status, sale.Confirmed)
	rig.Equal(t, "audit", f.audit(), "")
}

func TestADamagedSaleDoesNotAffectOtherSales(t *testing.T) {
	f := newFixture(t, 5)
	other := rig.NewSale(5, func(s *wire.NewSale) { s.Slug = "other" })
	rig.Must(f.BackOffice.Create(t.Context(), rig.Must(other.Create())(t)))(t)
	f.Exec(`UPDATE sales SET details = 'garbled' WHERE slug = 'other'`)

	_, err := f.Ledger.Sale(t.Context(), "other")
	wantErrorNaming(t, err, "sale other")
	live := rig.Must(f.Ledger.LiveSales(t.Context()))(t)
	if len(live) != 1 || live[0].Slug != rig.Slug {
		t.Errorf("the live sales are %+v", live)
	}
}

func TestTheEventsBeforeADamagedEntryAreStillRead(t *testing.T) {
	f := newFixture(t, 5)
	for _, o := range f.reserve("buyer-", 3) {
		f.record([]sale.Order{o})
	}
	f.Exec(`UPDATE journal SET body = 'garbled' WHERE seq = 4`)
	events, next, err := f.Ledger.Events(
		t.Context(),
		rig.Slug,
		ledger.EventQuery{Types: sale.DefaultEvents, Limit: 100},
	)
	rig.Check(t, err)
	rig.Equal(t, "events", len(events), 2)
	_, _, err = f.Ledger.Events(
		t.Context(),
		rig.Slug,
		ledger.EventQuery{After: next, Types: sale.DefaultEvents, Limit: 100},
	)
	wantErrorNaming(t, err, "entry 4 in the journal of kicks")
}

func TestADamagedReceiptStaysAndBlocksNoOtherOrder(t *testing.T) {
	f := newFixture(t, 5)
	f.writeReceipt("first", unreserved("ann", "k"))
	f.writeReceipt("second", unreserved("bob", "k"))
	f.Exec(`UPDATE receipts SET body = 'garbled' WHERE id = 'first'`)
	f.WipeRedis()
	f.syncUntilReady()
	f.wantUnits(sale.Units{Stock: 5, Confirmed: 1})
	rig.Equal(t, "receipts", f.receipts(), 1)
	rig.Contains(t, f.audit(), "receipt first of kicks cannot be read")

	endsAt := sale.Instant(time.Now().Add(-time.Second))
	rig.Must(f.Commands.Do(t.Context(), rig.Slug, sale.Configure{EndsAt: &endsAt}))(t)
	rig.Check(t, f.Schedule.CloseIfOver(t.Context(), rig.Slug, 0))
	rig.Equal(t, "closed despite the damaged receipt", rig.Must(f.Ledger.Sale(t.Context(), rig.Slug))(t).Closed, false)
}

func TestADamagedCachedValueIsLoadedAgain(t *testing.T) {
	f := newFixture(t, 5)
	key := f.Keys("doorbuster:cache:{", ":catalogue:kicks}")[0]
	rig.Check(t, f.Redis.Set(t.Context(), key, `{"Sale": {}}`, 0).Err())
	rig.Equal(t, "price", rig.Must(f.Queries.Page(t.Context(), rig.Slug))(t).Items[0].Price, 10000)
}
