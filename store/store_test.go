package store_test

import (
	"fmt"
	"testing"
	"time"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store"
	"doorbuster/store/gate"
	"doorbuster/test/rig"
)

// bench is a store with one sale, and no worker to act behind the test's back.
type bench struct {
	*rig.Stores
	*store.Store
	t *testing.T
}

func newBench(t *testing.T, stock int64, changes ...func(*wire.NewSale)) bench {
	t.Helper()
	t.Parallel()
	stores := rig.NewStores(t)
	b := bench{stores, stores.Connect().Store, t}
	rig.Must(b.Create(t.Context(), rig.Must(rig.NewSale(stock, changes...).Create())(t)))(t)
	return b
}

func request(buyer, key string) sale.Request {
	return sale.Request{ID: sale.NewOrderID(rig.Slug, buyer, key), Buyer: buyer, SKU: "shoe", Quantity: 1}
}

// reserve takes one unit for each of n buyers.
func (b bench) reserve(prefix string, n int) (orders []sale.Order) {
	b.t.Helper()
	var requests []sale.Request
	for i := range n {
		requests = append(requests, request(fmt.Sprint(prefix, i), "k"))
	}
	answers, _ := b.Gate.Reserve(b.t.Context(), requests, 100_000)
	for _, r := range answers {
		rig.Equal(b.t, "phase", r.Phase, gate.Ready)
		rig.Check(b.t, r.Err)
		orders = append(orders, r.Order)
	}
	return orders
}

func (b bench) record(orders []sale.Order) {
	b.t.Helper()
	rig.Check(b.t, b.Record(b.t.Context(), rig.Slug, orders))
}

func (b bench) view() gate.View {
	b.t.Helper()
	return rig.Must(b.Gate.LookWithItems(b.t.Context(), rig.Slug))(b.t)
}

func (b bench) wantUnits(want gate.Units) {
	b.t.Helper()
	rig.Equal(b.t, "units at the gate", b.view().Items["shoe"].Units, want)
}

func (b bench) follow() {
	b.t.Helper()
	rig.Check(b.t, b.Follow(b.t.Context(), rig.Slug))
}

// reopen follows the journal until the gate takes orders again.
func (b bench) reopen() {
	b.t.Helper()
	rig.Eventually(b.t, "the gate is ready", func() bool {
		b.follow()
		return b.view().Phase == gate.Ready
	})
}

// unreserved makes a reservation that no gate has seen.
func unreserved(buyer, key string) sale.Order {
	return sale.Order{
		ID: sale.NewOrderID(rig.Slug, buyer, key), Buyer: buyer, SKU: "shoe", Quantity: 1, Price: 10000, Currency: "EUR",
		Status: sale.Queued, Version: 1, CreatedAt: sale.Instant(time.Now()),
	}
}

func TestSeveralProcessesMigrateAtOnce(t *testing.T) {
	t.Parallel()
	rig.NeedServers(t)
	stores := rig.NewStores(t)
	connections := rig.AtOnce(5, func(int) *app.Connection { return stores.Connect() })
	for _, c := range connections {
		rig.Equal(t, "queue", c.Queue.Name, connections[0].Queue.Name)
	}
	rig.Equal(t, "another installation's queue differs", rig.NewStores(t).Connect().Queue.Name != connections[0].Queue.Name, true)
}

func TestAMigrationThatDiedHalfwayRunsAgain(t *testing.T) {
	t.Parallel()
	rig.NeedServers(t)
	stores := rig.NewStores(t)
	queue := stores.Connect().Queue.Name
	stores.Exec(`DROP TABLE deliveries`)
	stores.Exec(`DELETE FROM doorbuster_migrations WHERE version_id > 0`)
	rig.Equal(t, "queue", stores.Connect().Queue.Name, queue)
	rig.Equal(t, "deliveries", stores.Count(`SELECT COUNT(*) FROM deliveries`), 0)
}

func TestARefusedRowFailsAloneAndItsUnitComesBack(t *testing.T) {
	b := newBench(t, 100)
	b.RefuseBuyer("buyer-37")
	orders := b.reserve("buyer-", 100)
	b.record(orders)

	refused := rig.Must(b.Order(t.Context(), orders[37].ID))(t)
	rig.Equal(t, "status", refused.Status, sale.Failed)
	rig.Equal(t, "reason", refused.Reason, sale.Rejected)
	rig.Equal(t, "orders", b.Count(`SELECT COUNT(*) FROM orders`), 99)
	b.wantUnits(gate.Units{Stock: 100, Confirmed: 99})

	b.record(orders)
	b.wantUnits(gate.Units{Stock: 100, Confirmed: 99})
}

func TestTheLedgerKeepsStockAndLimitsWhateverTheGateSaid(t *testing.T) {
	for name, limit := range map[string]func(*wire.NewSale){"sale": rig.Limit(1), "item": func(s *wire.NewSale) { s.Items[0].LimitPerBuyer = 1 }} {
		t.Run(name, func(t *testing.T) { keepsStockAndLimits(t, newBench(t, 2, limit)) })
	}
}

func keepsStockAndLimits(t *testing.T, b bench) {
	b.record([]sale.Order{unreserved("ann", "1")})
	late := []sale.Order{unreserved("ann", "2"), unreserved("bob", "1"), unreserved("bob", "1"), unreserved("cat", "1")}
	b.record(late)
	for i, want := range []sale.Code{sale.LimitReached, "", "", sale.SoldOut} {
		rig.Equal(t, "reason", rig.Must(b.Order(t.Context(), late[i].ID))(t).Reason, want)
	}
	rig.Equal(t, "orders", b.Count(`SELECT COUNT(*) FROM orders`), 2)
	b.wantUnits(gate.Units{Stock: 2, Confirmed: 2}) // the failures held nothing, and gave nothing back
}

func TestAnErrorThatMayPassFailsNoOrder(t *testing.T) {
	b := newBench(t, 5)
	orders := b.reserve("buyer-", 3)
	b.Exec(`ALTER TABLE orders RENAME TO orders_away`)
	if err := b.Record(t.Context(), rig.Slug, orders); err == nil {
		t.Fatal("recorded with no table")
	}
	b.wantUnits(gate.Units{Stock: 5, Queued: 3})
	b.Exec(`ALTER TABLE orders_away RENAME TO orders`)
	b.record(orders)
	b.wantUnits(gate.Units{Stock: 5, Confirmed: 3})
}

func TestACommitterFirstAppliesTheEntriesThatTheGateLacks(t *testing.T) {
	b := newBench(t, 1000)
	rig.Must(b.Ledger.Commit(t.Context(), rig.Slug, sale.Records(b.reserve("first-", 600))))(t)
	b.wantUnits(gate.Units{Stock: 1000, Queued: 600})
	b.record(b.reserve("second-", 1))
	b.wantUnits(gate.Units{Stock: 1000, Confirmed: 601})
	rig.Equal(t, "entries", b.view().Seq, 5)
}

func TestAnEntryIsAppliedOnceAndInItsTurn(t *testing.T) {
	b := newBench(t, 5)
	var entries []sale.Entry
	for _, o := range b.reserve("buyer-", 2) {
		entries = append(entries, rig.Must(b.Ledger.Commit(t.Context(), rig.Slug, sale.Records([]sale.Order{o})))(t).Entries...)
	}
	stranger := entries[0]
	stranger.Follows = "another"
	for i, e := range []sale.Entry{entries[1], stranger, entries[0], entries[0], entries[1], entries[0]} {
		rig.Equal(t, "position", rig.Must(b.Gate.Apply(t.Context(), rig.Slug, e))(t).Seq, []int64{1, 1, 2, 2, 3, 3}[i])
	}
	b.wantUnits(gate.Units{Stock: 5, Confirmed: 2})
}

func TestAnAbsentGateIsRebuiltWithItsStockAndLimits(t *testing.T) {
	b := newBench(t, 300, rig.Limit(1))
	orders := b.reserve("buyer-", 299)
	b.record(orders)
	b.WipeRedis()
	_, err := b.Order(t.Context(), orders[0].ID)
	rig.Equal(t, "a poll meanwhile", sale.CodeOf(err), sale.Unavailable)
	b.follow()
	rig.Equal(t, "phase", b.view().Phase, gate.Settling)
	b.reopen()

	requests := []sale.Request{request("buyer-0", "k"), request("buyer-0", "other"), request("ann", "k"), request("bob", "k")}
	answers, _ := b.Gate.Reserve(t.Context(), requests, 100)
	rig.Equal(t, "replay", answers[0].Order.Status, sale.Confirmed)
	for i, want := range []sale.Code{"", sale.LimitReached, "", sale.SoldOut} {
		rig.Equal(t, "refusal", sale.CodeOf(answers[i].Err), want)
	}
}

func TestOneBatchMovesEachOfManyItemsByItsOwnUnits(t *testing.T) {
	const items = 60
	b := newBench(t, 0, func(s *wire.NewSale) {
		for i := range items {
			s.Items = append(s.Items, wire.NewItem{SKU: fmt.Sprint(i), Stock: 100})
		}
	})
	var orders []sale.Order
	for i := range items {
		o := unreserved("ann", fmt.Sprint(i))
		o.SKU, o.Quantity = fmt.Sprint(i), int64(max(1, i-40))
		orders = append(orders, o)
	}
	b.record(orders)
	for i, item := range rig.Must(b.Ledger.Catalogue(t.Context(), rig.Slug))(t).Items[1:] {
		rig.Equal(t, "confirmed units of "+item.SKU, item.Confirmed, orders[i].Quantity)
	}
}
