package store_test

import (
	"strings"
	"testing"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store/gate"
	"doorbuster/test/rig"
)

// A record that cannot be read is an error that names it, and harms no other.

func wantErrorNaming(t *testing.T, err error, name string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), name) {
		t.Errorf("got %v, want an error that names %s", err, name)
	}
}

func (b bench) audit() string {
	b.t.Helper()
	return strings.Join(rig.Must(b.BackOffice.Audit(b.t.Context(), rig.Slug))(b.t), "\n")
}

func TestADamagedOrderAtTheGateFailsAloneAndTheGateIsRebuilt(t *testing.T) {
	b := newBench(t, 5)
	orders := b.reserve("buyer-", 3)
	b.writeReceipt("first", orders...)
	damaged := orders[1].ID
	record := rig.Must(b.Redis.HGet(t.Context(), b.Key("orders"), damaged.Key()).Result())(t)
	badPrice := strings.Replace(record, "\t10000\n", "\t1o000\n", 1)
	rig.Check(t, b.Redis.HSet(t.Context(), b.Key("orders"), damaged.Key(), badPrice).Err())

	_, found, err := b.Gate().Orders(t.Context(), rig.Slug, []sale.OrderID{orders[0].ID, damaged})
	rig.Check(t, err)
	rig.Equal(t, "its neighbour's price", found[0].Total(), 10000)
	wantErrorNaming(t, found[1].Damage, string(damaged))

	_, err = b.Queries.Order(t.Context(), damaged)
	wantErrorNaming(t, err, string(damaged))
	rig.Equal(t, "phase", b.view().Phase, gate.Dirty)
	b.reopen()
	rig.Equal(t, "its price", rig.Must(b.Queries.Order(t.Context(), damaged))(t).Total(), 10000)
	b.wantUnits(sale.Units{Stock: 5, Confirmed: 3})
}

func TestNothingIsSoldAtAGatesDamagedTerms(t *testing.T) {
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
			b := newBench(t, 5)
			rig.Check(t, b.Redis.HSet(t.Context(), b.Key(damage.key), damage.field, damage.value).Err())
			reserved := rig.Must(b.Reservations.Reserve(t.Context(), []sale.Request{request("ann", "k")}, 10))(t)
			rig.Equal(t, "decided", reserved[0].Decided(), false)
			rig.Equal(t, "phase", rig.Must(b.Gate().Status(t.Context(), rig.Slug))(t).Phase, gate.Dirty)
			b.follow() // which discards it
			b.reopen()
			rig.Equal(t, "price", b.reserve("ann", 1)[0].Total(), 10000)
		})
	}
}

func TestADamagedRowRefusesOnlyCommandsOnItsOrder(t *testing.T) {
	b := newBench(t, 5, rig.Window(600), rig.Limit(1))
	orders := b.reserve("buyer-", 2)
	b.record(orders)
	damaged := orders[0].ID
	b.Exec(`UPDATE orders SET details = 'garbled' WHERE id = ?`, string(damaged))

	results := rig.Must(b.Commands.Commit(t.Context(), rig.Slug,
		sale.Pay{ID: damaged, Reference: "a"},
		sale.Pay{ID: orders[1].ID, Reference: "b"},
		sale.Record{Order: unreserved("buyer-0", "another")},
	))(t)
	wantErrorNaming(t, results[0].Err, string(damaged))
	rig.Equal(t, "its neighbour", results[1].Order.Status, sale.Confirmed)
	rig.Equal(t, "it still counts against its buyer", results[2].Order.Reason, sale.LimitReached)
	rig.Equal(t, "it is left as it was", b.Count(`SELECT COUNT(*) FROM orders WHERE details = 'garbled'`), 1)
	rig.Contains(t, b.audit(), string(damaged)+" cannot be read")

	rig.Check(t, b.Gates.Repair(t.Context(), rig.Slug))
	paid := rig.Must(b.Commands.Do(t.Context(), rig.Slug, sale.Pay{ID: damaged, Reference: "a"}))(t)
	rig.Equal(t, "once it is repaired", paid.Order.Status, sale.Confirmed)
	rig.Equal(t, "audit", b.audit(), "")
}

func TestADamagedSaleLeavesTheOthersAlone(t *testing.T) {
	b := newBench(t, 5)
	other := rig.NewSale(5, func(s *wire.NewSale) { s.Slug = "other" })
	rig.Must(b.BackOffice.Create(t.Context(), rig.Must(other.Create())(t)))(t)
	b.Exec(`UPDATE sales SET details = 'garbled' WHERE slug = 'other'`)

	_, err := b.Ledger.Sale(t.Context(), "other")
	wantErrorNaming(t, err, "sale other")
	live := rig.Must(b.Ledger.LiveSales(t.Context()))(t)
	if len(live) != 1 || live[0].Slug != rig.Slug {
		t.Errorf("the live sales are %+v", live)
	}
}

func TestTheEventsBeforeADamagedEntryAreStillRead(t *testing.T) {
	b := newBench(t, 5)
	for _, o := range b.reserve("buyer-", 3) {
		b.record([]sale.Order{o})
	}
	b.Exec(`UPDATE journal SET body = 'garbled' WHERE seq = 4`)
	events, next, err := b.Ledger.Events(t.Context(), rig.Slug, sale.Cursor{}, 100)
	rig.Check(t, err)
	rig.Equal(t, "events", len(events), 2)
	_, _, err = b.Ledger.Events(t.Context(), rig.Slug, next, 100)
	wantErrorNaming(t, err, "entry 4 in the journal of kicks")
}

func TestADamagedReceiptStaysAndHoldsUpNoOtherOrder(t *testing.T) {
	b := newBench(t, 5)
	b.writeReceipt("first", unreserved("ann", "k"))
	b.writeReceipt("second", unreserved("bob", "k"))
	b.Exec(`UPDATE receipts SET body = 'garbled' WHERE id = 'first'`)
	b.WipeRedis()
	b.reopen()
	b.wantUnits(sale.Units{Stock: 5, Confirmed: 1})
	rig.Equal(t, "receipts", b.receipts(), 1)
	rig.Contains(t, b.audit(), "receipt first of kicks cannot be read")

	endsAt := sale.Instant(time.Now().Add(-time.Second))
	rig.Must(b.Commands.Do(t.Context(), rig.Slug, sale.Configure{EndsAt: &endsAt}))(t)
	rig.Check(t, b.Schedule.CloseIfOver(t.Context(), rig.Slug, 0))
	rig.Equal(t, "closed over it", rig.Must(b.Ledger.Sale(t.Context(), rig.Slug))(t).Closed, false)
}

func TestADamagedCachedValueIsLoadedAgain(t *testing.T) {
	b := newBench(t, 5)
	key := b.Keys("doorbuster:cache:{", ":catalogue:kicks}")[0]
	rig.Check(t, b.Redis.Set(t.Context(), key, `{"Sale": {}}`, 0).Err())
	rig.Equal(t, "price", rig.Must(b.Queries.Page(t.Context(), rig.Slug))(t).Items[0].Price, 10000)
}
