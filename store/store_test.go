package store_test

import (
	"fmt"
	"testing"
	"time"

	"doorbuster/cmd/doorbuster/app"
	"doorbuster/internal/timing"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
	"doorbuster/test/rig"
)

func TestSeveralProcessesMigrateAtOnce(t *testing.T) {
	t.Parallel()
	rig.NeedServers(t)
	stores := rig.NewStores(t)
	connections := rig.AtOnce(5, func(int) *app.Connection { return stores.Connect() })
	for _, c := range connections {
		rig.Equal(t, "queue", c.Queue.Name, connections[0].Queue.Name)
	}
	other := rig.NewStores(t).Connect()
	rig.Equal(t, "another installation's queue differs", other.Queue.Name != connections[0].Queue.Name, true)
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
	f := newFixture(t, 100)
	f.RefuseBuyer("buyer-37")
	orders := f.reserve("buyer-", 100)
	f.record(orders)

	refused := rig.Must(f.Queries.Order(t.Context(), orders[37].ID))(t)
	rig.Equal(t, "status", refused.Status, sale.Failed)
	rig.Equal(t, "reason", refused.Reason, sale.Rejected)
	rig.Equal(t, "orders", f.Count(`SELECT COUNT(*) FROM orders`), 99)
	f.wantUnits(sale.Units{Stock: 100, Confirmed: 99})

	f.record(orders)
	f.wantUnits(sale.Units{Stock: 100, Confirmed: 99})
}

func TestTheLedgerKeepsStockAndLimitsWhateverTheGateSaid(t *testing.T) {
	limits := map[string]func(*wire.NewSale){
		"sale": rig.Limit(1),
		"item": func(s *wire.NewSale) { s.Items[0].LimitPerBuyer = 1 },
	}
	for name, limit := range limits {
		t.Run(name, func(t *testing.T) { keepsStockAndLimits(t, newFixture(t, 2, limit)) })
	}
}

func keepsStockAndLimits(t *testing.T, f fixture) {
	f.record([]sale.Order{unreserved("ann", "1")})
	late := []sale.Order{unreserved("ann", "2"), unreserved("bob", "1"), unreserved("bob", "1"), unreserved("cat", "1")}
	f.record(late)
	for i, want := range []sale.Code{sale.LimitReached, "", "", sale.SoldOut} {
		rig.Equal(t, "reason", rig.Must(f.Queries.Order(t.Context(), late[i].ID))(t).Reason, want)
	}
	rig.Equal(t, "orders", f.Count(`SELECT COUNT(*) FROM orders`), 2)
	// Two of the orders have failed. These orders never took units from the gate, so their failure must not return any
	// units to the gate.
	f.wantUnits(sale.Units{Stock: 2, Confirmed: 2})
}

func TestATransientErrorFailsNoOrder(t *testing.T) {
	f := newFixture(t, 5)
	orders := f.reserve("buyer-", 3)
	f.Exec(`ALTER TABLE orders RENAME TO orders_away`)
	if err := f.Commands.Record(t.Context(), rig.Slug, orders); err == nil {
		t.Fatal("recording succeeded although a table is missing")
	}
	f.wantUnits(sale.Units{Stock: 5, Queued: 3})
	f.Exec(`ALTER TABLE orders_away RENAME TO orders`)
	f.record(orders)
	f.wantUnits(sale.Units{Stock: 5, Confirmed: 3})
}

func TestACommitterFirstAppliesTheEntriesThatTheGateLacks(t *testing.T) {
	f := newFixture(t, 1000)
	f.commitToLedger(sale.Records(f.reserve("first-", 600))...)
	f.wantUnits(sale.Units{Stock: 1000, Queued: 600})
	f.record(f.reserve("second-", 1))
	f.wantUnits(sale.Units{Stock: 1000, Confirmed: 601})
	rig.Equal(t, "entries", f.view().Seq, 5)
}

func TestAJournalEntryIsAppliedOnceAndInOrder(t *testing.T) {
	f := newFixture(t, 5)
	orders := f.reserve("buyer-", 2)
	// The first journal entry is the creation of the sale. So the two commits below are the second and third entries.
	second := f.commitToLedger(sale.Record{Order: orders[0]})[0]
	third := f.commitToLedger(sale.Record{Order: orders[1]})[0]
	foreign := second
	foreign.PreviousToken = "another"
	for _, step := range []struct {
		what     string
		entry    sale.Entry
		position int64
	}{
		{what: "an entry that skips the previous entry", entry: third, position: 1},
		{what: "an entry of another journal", entry: foreign, position: 1},
		{what: "the second entry", entry: second, position: 2},
		{what: "the same again", entry: second, position: 2},
		{what: "the third entry", entry: third, position: 3},
		{what: "an old entry", entry: second, position: 3},
	} {
		applied := rig.Must(f.Gate().Apply(t.Context(), rig.Slug, step.entry))(t)
		rig.Equal(t, "position after "+step.what, applied.Seq, step.position)
	}
	f.wantUnits(sale.Units{Stock: 5, Confirmed: 2})
}

func TestAnAbsentGateIsRebuiltWithItsStockAndLimits(t *testing.T) {
	f := newFixture(t, 300, rig.Limit(1))
	orders := f.reserve("buyer-", 299)
	f.record(orders)
	f.WipeRedis()
	_, err := f.Queries.Order(t.Context(), orders[0].ID)
	rig.Equal(t, "a poll meanwhile", sale.CodeOf(err), sale.Unavailable)
	f.syncStep()
	rig.Equal(t, "phase", f.view().Phase, gate.WarmingUp)
	f.syncUntilReady()

	requests := []sale.Request{
		request("buyer-0", "k"),
		request("buyer-0", "other"),
		request("ann", "k"),
		request("bob", "k"),
	}
	answers := f.Gate().Reserve(t.Context(), requests, 100)
	rig.Equal(t, "replay", answers[0].Order.Status, sale.Confirmed)
	for i, want := range []sale.Code{"", sale.LimitReached, "", sale.SoldOut} {
		rig.Equal(t, "refusal", sale.CodeOf(answers[i].Err), want)
	}
}

func TestOneBatchMovesEachOfManyItemsByItsOwnUnits(t *testing.T) {
	const items = 60
	f := newFixture(t, 0, func(s *wire.NewSale) {
		for i := range items {
			s.Items = append(s.Items, wire.NewItem{SKU: fmt.Sprint(i), Stock: 100})
		}
	})
	var orders []sale.Order
	for i := range items {
		o := unreserved("ann", fmt.Sprint(i))
		o.Lines[0].SKU = fmt.Sprint(i)
		o.Lines[0].Quantity = int64(max(1, i-40))
		orders = append(orders, o)
	}
	f.record(orders)
	catalogue := rig.Must(f.WritableLedger().Catalogue(t.Context(), rig.Slug))(t)
	for i, item := range catalogue.Items[1:] { // skip the default item, "shoe"
		rig.Equal(t, "confirmed units of "+item.SKU, item.Confirmed, orders[i].Lines.Quantity())
	}
}

func TestAReadOfTheJournalIsBoundedByBytes(t *testing.T) {
	f := newFixture(t, 5, rig.Window(600))
	orders := f.reserve("buyer-", 5)
	f.record(orders)
	for _, o := range orders {
		var payments []sale.Command
		for i := range sale.MaxPayments {
			payments = append(payments, sale.Pay{ID: o.ID, Reference: fmt.Sprintf("%0250d", i)})
		}
		f.commitToLedger(payments...)
	}

	head := rig.Must(f.WritableLedger().Sale(t.Context(), rig.Slug))(t).Head
	read := int64(len(rig.Must(f.WritableLedger().Entries(t.Context(), rig.Slug, 0))(t)))
	rig.Equal(t, "one read has every entry", read == head.Seq, false)
	rig.Equal(t, "the bytes read", f.Count(`SELECT SUM(LENGTH(body)) FROM journal WHERE seq <= ?`, read) <= 4<<20, true)
	rig.Eventually(t, "the gate has every entry", func() bool {
		f.syncStep()
		return f.view().Position == head
	})
	f.wantUnits(sale.Units{Stock: 5, Confirmed: 5})
}

func TestASnapshotOutlastsTheSessionIdleTimeout(t *testing.T) {
	rig.NeedServers(t)
	f := newFixture(t, 1)
	err := f.WritableLedger().Snapshot(t.Context(), rig.Slug, func(s *ledger.Snapshot) error {
		time.Sleep(timing.SessionIdleTimeout + 2*time.Second)
		_, err := s.Groups(t.Context())
		return err
	})
	rig.Check(t, err)
}

func TestEntriesWithAGapBetweenThemDoNotMakeTheGateSkipAnEntry(t *testing.T) {
	f := newFixture(t, 5)
	var entries []sale.Entry
	for _, o := range f.reserve("ann", 3) {
		entries = append(entries, f.commitToLedger(sale.Record{Order: o})...)
	}
	updates := []gate.Update{{Sale: rig.Slug, Entries: []sale.Entry{entries[0], entries[2]}}}
	f.Gate().ApplyAll(t.Context(), updates)
	rig.Check(t, updates[0].Err)
	rig.Equal(t, "the gate's position", updates[0].At.Position, entries[0].Position)
}
