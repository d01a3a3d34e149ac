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
	b := newBench(t, 100)
	b.RefuseBuyer("buyer-37")
	orders := b.reserve("buyer-", 100)
	b.record(orders)

	refused := rig.Must(b.Queries.Order(t.Context(), orders[37].ID))(t)
	rig.Equal(t, "status", refused.Status, sale.Failed)
	rig.Equal(t, "reason", refused.Reason, sale.Rejected)
	rig.Equal(t, "orders", b.Count(`SELECT COUNT(*) FROM orders`), 99)
	b.wantUnits(sale.Units{Stock: 100, Confirmed: 99})

	b.record(orders)
	b.wantUnits(sale.Units{Stock: 100, Confirmed: 99})
}

func TestTheLedgerKeepsStockAndLimitsWhateverTheGateSaid(t *testing.T) {
	limits := map[string]func(*wire.NewSale){
		"sale": rig.Limit(1),
		"item": func(s *wire.NewSale) { s.Items[0].LimitPerBuyer = 1 },
	}
	for name, limit := range limits {
		t.Run(name, func(t *testing.T) { keepsStockAndLimits(t, newBench(t, 2, limit)) })
	}
}

func keepsStockAndLimits(t *testing.T, b bench) {
	b.record([]sale.Order{unreserved("ann", "1")})
	late := []sale.Order{unreserved("ann", "2"), unreserved("bob", "1"), unreserved("bob", "1"), unreserved("cat", "1")}
	b.record(late)
	for i, want := range []sale.Code{sale.LimitReached, "", "", sale.SoldOut} {
		rig.Equal(t, "reason", rig.Must(b.Queries.Order(t.Context(), late[i].ID))(t).Reason, want)
	}
	rig.Equal(t, "orders", b.Count(`SELECT COUNT(*) FROM orders`), 2)
	b.wantUnits(sale.Units{Stock: 2, Confirmed: 2}) // the failures held nothing, and gave nothing back
}

func TestAnErrorThatMayPassFailsNoOrder(t *testing.T) {
	b := newBench(t, 5)
	orders := b.reserve("buyer-", 3)
	b.Exec(`ALTER TABLE orders RENAME TO orders_away`)
	if err := b.Commands.Record(t.Context(), rig.Slug, orders); err == nil {
		t.Fatal("recorded with no table")
	}
	b.wantUnits(sale.Units{Stock: 5, Queued: 3})
	b.Exec(`ALTER TABLE orders_away RENAME TO orders`)
	b.record(orders)
	b.wantUnits(sale.Units{Stock: 5, Confirmed: 3})
}

func TestACommitterFirstAppliesTheEntriesThatTheGateLacks(t *testing.T) {
	b := newBench(t, 1000)
	b.commitToLedger(sale.Records(b.reserve("first-", 600))...)
	b.wantUnits(sale.Units{Stock: 1000, Queued: 600})
	b.record(b.reserve("second-", 1))
	b.wantUnits(sale.Units{Stock: 1000, Confirmed: 601})
	rig.Equal(t, "entries", b.view().Seq, 5)
}

func TestAnEntryIsAppliedOnceAndInItsTurn(t *testing.T) {
	b := newBench(t, 5)
	orders := b.reserve("buyer-", 2)
	second := b.commitToLedger(sale.Record{Order: orders[0]})[0] // the first entry created the sale
	third := b.commitToLedger(sale.Record{Order: orders[1]})[0]
	stranger := second
	stranger.PreviousToken = "another"
	for _, step := range []struct {
		what     string
		entry    sale.Entry
		position int64
	}{
		{what: "an entry too early", entry: third, position: 1},
		{what: "an entry of another journal", entry: stranger, position: 1},
		{what: "the second entry", entry: second, position: 2},
		{what: "the same again", entry: second, position: 2},
		{what: "the third entry", entry: third, position: 3},
		{what: "an old entry", entry: second, position: 3},
	} {
		applied := rig.Must(b.Gate().Apply(t.Context(), rig.Slug, step.entry))(t)
		rig.Equal(t, "position after "+step.what, applied.Seq, step.position)
	}
	b.wantUnits(sale.Units{Stock: 5, Confirmed: 2})
}

func TestAnAbsentGateIsRebuiltWithItsStockAndLimits(t *testing.T) {
	b := newBench(t, 300, rig.Limit(1))
	orders := b.reserve("buyer-", 299)
	b.record(orders)
	b.WipeRedis()
	_, err := b.Queries.Order(t.Context(), orders[0].ID)
	rig.Equal(t, "a poll meanwhile", sale.CodeOf(err), sale.Unavailable)
	b.follow()
	rig.Equal(t, "phase", b.view().Phase, gate.WarmingUp)
	b.reopen()

	requests := []sale.Request{
		request("buyer-0", "k"),
		request("buyer-0", "other"),
		request("ann", "k"),
		request("bob", "k"),
	}
	answers := b.Gate().Reserve(t.Context(), requests, 100)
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
		o.Lines[0].SKU = fmt.Sprint(i)
		o.Lines[0].Quantity = int64(max(1, i-40))
		orders = append(orders, o)
	}
	b.record(orders)
	catalogue := rig.Must(b.WritableLedger().Catalogue(t.Context(), rig.Slug))(t)
	for i, item := range catalogue.Items[1:] { // the first is the shoe
		rig.Equal(t, "confirmed units of "+item.SKU, item.Confirmed, orders[i].Lines.Quantity())
	}
}

func TestAReadOfTheJournalIsBoundedByBytes(t *testing.T) {
	b := newBench(t, 5, rig.Window(600))
	orders := b.reserve("buyer-", 5)
	b.record(orders)
	for _, o := range orders {
		var payments []sale.Command
		for i := range sale.MaxPayments {
			payments = append(payments, sale.Pay{ID: o.ID, Reference: fmt.Sprintf("%0250d", i)})
		}
		b.commitToLedger(payments...)
	}

	head := rig.Must(b.WritableLedger().Sale(t.Context(), rig.Slug))(t).Head
	read := int64(len(rig.Must(b.WritableLedger().Entries(t.Context(), rig.Slug, 0))(t)))
	rig.Equal(t, "one read has every entry", read == head.Seq, false)
	rig.Equal(t, "the bytes read", b.Count(`SELECT SUM(LENGTH(body)) FROM journal WHERE seq <= ?`, read) <= 4<<20, true)
	rig.Eventually(t, "the gate has every entry", func() bool {
		b.follow()
		return b.view().Position == head
	})
	b.wantUnits(sale.Units{Stock: 5, Confirmed: 5})
}

func TestASnapshotOutlastsTheSilenceThatWouldCostALock(t *testing.T) {
	rig.NeedServers(t)
	b := newBench(t, 1)
	err := b.WritableLedger().Snapshot(t.Context(), rig.Slug, func(s *ledger.Snapshot) error {
		time.Sleep(timing.SessionIdleTimeout + 2*time.Second)
		_, err := s.Groups(t.Context())
		return err
	})
	rig.Check(t, err)
}

func TestEntriesWithAGapBetweenThemDoNotMakeTheGateSkipAnEntry(t *testing.T) {
	b := newBench(t, 5)
	var entries []sale.Entry
	for _, o := range b.reserve("ann", 3) {
		entries = append(entries, b.commitToLedger(sale.Record{Order: o})...)
	}
	updates := []gate.Update{{Sale: rig.Slug, Entries: []sale.Entry{entries[0], entries[2]}}}
	b.Gate().ApplyAll(t.Context(), updates)
	rig.Check(t, updates[0].Err)
	rig.Equal(t, "the gate's position", updates[0].At.Position, entries[0].Position)
}
