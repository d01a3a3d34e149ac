package store_test

import (
	"fmt"
	"testing"
	"time"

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

// newBench makes the test parallel, and creates the sale that [rig.NewSale] defines.
func newBench(t *testing.T, stock int64, changes ...func(*wire.NewSale)) bench {
	t.Helper()
	t.Parallel()
	return benchOn(t, rig.NewStores(t), stock, changes...)
}

func benchOn(t *testing.T, stores *rig.Stores, stock int64, changes ...func(*wire.NewSale)) bench {
	t.Helper()
	b := bench{Stores: stores, Store: stores.Connect().Store, t: t}
	create := rig.Must(rig.NewSale(stock, changes...).Create())(t)
	rig.Must(b.BackOffice.Create(t.Context(), create))(t)
	return b
}

func request(buyer, key string) sale.Request {
	return sale.Request{ID: sale.NewOrderID(rig.Slug, buyer, key), Buyer: buyer, Lines: rig.OneShoe()}
}

// reserve takes one unit for each of n buyers.
func (b bench) reserve(prefix string, n int) (orders []sale.Order) {
	b.t.Helper()
	var requests []sale.Request
	for i := range n {
		requests = append(requests, request(fmt.Sprint(prefix, i), "k"))
	}
	answers := b.Gate().Reserve(b.t.Context(), requests, 100_000)
	for _, r := range answers {
		rig.Equal(b.t, "phase", r.Phase, gate.Ready)
		rig.Check(b.t, r.Err)
		orders = append(orders, r.Order)
	}
	return orders
}

func (b bench) record(orders []sale.Order) {
	b.t.Helper()
	rig.Check(b.t, b.Commands.Record(b.t.Context(), rig.Slug, orders))
}

// commitToLedger runs commands in the ledger and does not tell the gate, as a
// process would that died after its commit. It returns the new entries.
func (b bench) commitToLedger(commands ...sale.Command) []sale.Entry {
	b.t.Helper()
	return rig.Must(b.WritableLedger().Commit(b.t.Context(), rig.Slug, commands))(b.t).Entries
}

func (b bench) view() gate.View {
	b.t.Helper()
	return rig.Must(b.Gate().ViewWithItems(b.t.Context(), rig.Slug))(b.t)
}

func (b bench) wantUnits(want sale.Units) {
	b.t.Helper()
	rig.Equal(b.t, "units at the gate", b.view().Items["shoe"].Units, want)
}

func (b bench) follow() {
	b.t.Helper()
	rig.Check(b.t, b.Gates.SyncStep(b.t.Context(), rig.Slug))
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
		ID:        sale.NewOrderID(rig.Slug, buyer, key),
		Buyer:     buyer,
		Lines:     sale.Lines{{SKU: "shoe", Quantity: 1, Price: 10000}},
		Currency:  "EUR",
		Status:    sale.Queued,
		Version:   1,
		CreatedAt: sale.Instant(time.Now()),
	}
}
