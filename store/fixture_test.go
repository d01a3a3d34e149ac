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

// fixture is a store with one sale. No worker runs, so only the test changes the data.
type fixture struct {
	*rig.Stores
	*store.Store
	t *testing.T
}

// newFixture calls t.Parallel, and creates a sale from [rig.NewSale].
func newFixture(t *testing.T, stock int64, changes ...func(*wire.NewSale)) fixture {
	t.Helper()
	t.Parallel()
	return fixtureOn(t, rig.UnusedStores(t), stock, changes...)
}

func fixtureOn(t *testing.T, stores *rig.Stores, stock int64, changes ...func(*wire.NewSale)) fixture {
	t.Helper()
	f := fixture{Stores: stores, Store: stores.Connect().Store, t: t}
	create := rig.Must(rig.NewSale(stock, changes...).Create())(t)
	rig.Must(f.BackOffice.Create(t.Context(), create))(t)
	return f
}

func request(buyer, key string) sale.Request {
	return sale.Request{ID: sale.NewOrderID(rig.Slug, buyer, key), Buyer: buyer, Lines: rig.OneShoe()}
}

// reserve sends n order requests to the gate. Each request is from a different buyer and asks for one unit.
func (f fixture) reserve(prefix string, n int) (orders []sale.Order) {
	f.t.Helper()
	var requests []sale.Request
	for i := range n {
		requests = append(requests, request(fmt.Sprint(prefix, i), "k"))
	}
	answers := f.Gate().Reserve(f.t.Context(), requests, 100_000)
	for _, r := range answers {
		rig.Equal(f.t, "phase", r.Phase, gate.Ready)
		rig.Check(f.t, r.Err)
		orders = append(orders, r.Order)
	}
	return orders
}

func (f fixture) record(orders []sale.Order) {
	f.t.Helper()
	rig.Check(f.t, f.Commands.Record(f.t.Context(), rig.Slug, orders))
}

// commitToLedger commits commands to the ledger without updating the gate, like a process that crashes right after its
// commit. It returns the new journal entries.
func (f fixture) commitToLedger(commands ...sale.Command) []sale.Entry {
	f.t.Helper()
	return rig.Must(f.WritableLedger().Commit(f.t.Context(), rig.Slug, commands))(f.t).Entries
}

func (f fixture) view() gate.View {
	f.t.Helper()
	return rig.Must(f.Gate().ViewWithItems(f.t.Context(), rig.Slug))(f.t)
}

func (f fixture) wantUnits(want sale.Units) {
	f.t.Helper()
	rig.Equal(f.t, "units at the gate", f.view().Items["shoe"].Units, want)
}

func (f fixture) syncStep() {
	f.t.Helper()
	rig.Check(f.t, f.Gates.SyncStep(f.t.Context(), rig.Slug))
}

// syncUntilReady repeats the step that synchronises the gate with the ledger, until the gate accepts orders again.
func (f fixture) syncUntilReady() {
	f.t.Helper()
	rig.Eventually(f.t, "the gate is ready", func() bool {
		f.syncStep()
		return f.view().Phase == gate.Ready
	})
}

// unreserved returns a queued order that the gate does not contain, as if Redis had lost the reservation.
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
