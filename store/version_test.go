package store_test

import (
	"context"
	"errors"
	"maps"
	"testing"

	"doorbuster/internal/codec"
	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
)

const insertLaterMigration = `INSERT INTO doorbuster_migrations (version_id, is_applied) VALUES (1000, 1)`

func wantLaterVersion(t *testing.T, what string, err error) {
	t.Helper()
	if !errors.Is(err, codec.ErrLaterVersion) {
		t.Errorf("%s: got %v, want the error for data of a later release", what, err)
	}
}

func TestTheVersionIsCheckedUnderTheSalesLock(t *testing.T) {
	rig.NeedServers(t)
	f := newFixture(t, 5)
	orders := f.reserve("buyer-", 1)
	migration := rig.Must(f.DB.BeginTx(t.Context(), nil))(t)
	defer migration.Rollback()
	rig.Must(migration.ExecContext(t.Context(), `UPDATE sales SET delivered = 0`))(t)

	outcome := make(chan error)
	go func() { outcome <- f.Commands.Record(t.Context(), rig.Slug, orders) }()
	rig.Eventually(t, "the commit waits for the lock", func() bool {
		return f.Count(`SELECT COUNT(*) FROM information_schema.processlist
			WHERE db = DATABASE() AND info LIKE 'SELECT id, slug%'`) == 1
	})
	rig.Must(migration.ExecContext(t.Context(), insertLaterMigration))(t)
	rig.Check(t, migration.Commit())

	wantLaterVersion(t, "the commit", <-outcome)
	rig.Equal(t, "orders", f.Count(`SELECT COUNT(*) FROM orders`), 0)
	wantLaterVersion(t, "the store", context.Cause(f.Outdated))
	_, err := f.Reservations.Reserve(t.Context(), []sale.Request{request("ann", "k")}, 10)
	wantLaterVersion(t, "a reservation", err)
}

func TestNoSaleIsCreatedInALaterReleasesDatabase(t *testing.T) {
	f := newFixture(t, 5)
	f.Exec(insertLaterMigration)
	other := rig.NewSale(5, func(s *wire.NewSale) { s.Slug = "other" })
	_, err := f.BackOffice.Create(t.Context(), rig.Must(other.Create())(t))
	wantLaterVersion(t, "creating", err)
	rig.Equal(t, "sales", f.Count(`SELECT COUNT(*) FROM sales`), 1)
}

func TestAColumnThatALaterReleaseHasRenamedIsExplained(t *testing.T) {
	rig.NeedServers(t)
	f := newFixture(t, 5)
	f.Exec(insertLaterMigration)
	f.Exec(`ALTER TABLE sales RENAME COLUMN details TO later`)
	_, err := f.Ledger.LiveSales(t.Context())
	wantLaterVersion(t, "listing", err)
}

func TestNoScriptTouchesALaterReleasesGate(t *testing.T) {
	f := newFixture(t, 5)
	orders := f.reserve("buyer-", 1)
	entries := f.commitToLedger(sale.Records(orders)...)
	at := f.view().Position
	ctx, g := t.Context(), f.Gate()
	rig.Check(t, f.Redis.HSet(ctx, f.Key("meta"), "format", codec.Version+1).Err())
	before := f.Redis.HGetAll(ctx, f.Key("meta")).Val()

	wantLaterVersion(t, "reserving", g.Reserve(ctx, []sale.Request{request("ann", "k")}, 10)[0].Err)
	_, err := g.Apply(ctx, rig.Slug, entries...)
	wantLaterVersion(t, "applying", err)
	_, _, err = g.Orders(ctx, rig.Slug, []sale.OrderID{orders[0].ID})
	wantLaterVersion(t, "polling", err)
	_, err = g.Reset(ctx, rig.Slug, at)
	wantLaterVersion(t, "resetting", err)
	wantLaterVersion(t, "marking as dirty", g.MarkDirty(ctx, rig.Slug))
	wantLaterVersion(t, "closing", g.Close(ctx, rig.Slug, at))

	rig.Equal(t, "the gate is as it was", maps.Equal(f.Redis.HGetAll(ctx, f.Key("meta")).Val(), before), true)
	rig.Equal(t, "its orders", f.Redis.HLen(ctx, f.Key("orders")).Val(), 1)
	wantLaterVersion(t, "a commit afterwards", f.Commands.Record(ctx, rig.Slug, orders))
}
