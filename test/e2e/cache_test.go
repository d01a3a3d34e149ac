package e2e_test

import (
	"fmt"
	"sync"
	"testing"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/sale"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// This test is not parallel, because its 1,000 clients would leave too little CPU time for other tests. Also, the
// clients all wait for one MySQL query, and load from other tests could make that wait time out.
func TestAThousandReadsOnTwoDoorsCauseOneQuery(t *testing.T) {
	rig.NeedServers(t)
	shop := rig.NewShop(t)
	shop.Open(1)
	id := string(shop.Buy("ann").ID)
	shop.EndAndClose()
	queries, viaRecorder := newQueryRecorder(t, shop.MySQLDSN)
	first := shop.Run("api", viaRecorder)
	second := shop.Run("api", viaRecorder)
	load := crowd.Load{Doors: []string{first.DoorURL, second.DoorURL}, Connections: 1000, Visits: 1000}

	// Open all connections first, and only then send the read requests. Each read request waits for the cache to be
	// filled, with a timeout. If the door were still busy accepting connections, that wait could time out.
	allAtOnce := func(read func(v *crowd.Visitor)) crowd.Report {
		var connected sync.WaitGroup
		connected.Add(load.Visits)
		return rig.Must(load.Run(t.Context(), func(v *crowd.Visitor, _ int) error {
			v.Pay("none", servers.APIKey, "a")
			connected.Done()
			connected.Wait()
			read(v)
			return nil
		}))(t)
	}

	report := allAtOnce(func(v *crowd.Visitor) { v.Poll(id, servers.APIKey, 0) })
	rig.Equal(t, "polls", report.Count(crowd.Polling, crowd.OK), 1000)
	rig.Equal(t, "loads of the order", queries.count(id), 1)

	report = allAtOnce(func(v *crowd.Visitor) { v.Browse("no-such-sale") })
	rig.Equal(t, "pages", report.Count(crowd.Browsing, "sale_not_found"), 1000)
	rig.Equal(t, "loads of the sale", queries.count("no-such-sale"), 1)
}

// This test does not run in parallel either, because its lookups also have a timeout.
func TestInventedSlugsShareTheirQueries(t *testing.T) {
	rig.NeedServers(t)
	stores := rig.NewStores(t)
	queries, viaRecorder := newQueryRecorder(t, stores.MySQLDSN)
	door := stores.Run("api", viaRecorder)
	const requests = 10_000
	load := crowd.Load{Doors: []string{door.DoorURL}, Connections: 500, Visits: requests}
	report := rig.Must(load.Run(t.Context(), func(v *crowd.Visitor, n int) error {
		v.Browse(fmt.Sprint("invented-", n))
		return nil
	}))(t)
	if answered := report.Count(crowd.Browsing, "sale_not_found"); answered < requests/2 {
		t.Errorf("only %d of %d requests got sale_not_found", answered, requests)
	}
	if n := queries.count("WHERE slug"); n == 0 || n > requests/4 {
		t.Errorf("%d requests have caused %d queries", requests, n)
	}
}

func TestUnknownIDsCannotStarveOrdersOfConnections(t *testing.T) {
	t.Parallel()
	rig.NeedServers(t)
	stores := rig.NewStores(t)
	p := stores.Run("serve")
	p.Open(1)
	p.Restock(1000).Is("200")
	load := crowd.Load{Doors: []string{p.DoorURL}, Connections: 100, Visits: 10_000}
	pollUnknown := func(v *crowd.Visitor, n int) error {
		v.Poll(string(sale.NewOrderID(rig.Slug, "nobody", fmt.Sprint(n))), servers.APIKey, 0)
		return nil
	}
	done := make(chan crowd.Report)
	go func() {
		report, _ := load.Run(t.Context(), pollUnknown)
		done <- report
	}()
	for bought := 0; ; bought++ {
		select {
		case report := <-done:
			notFound := report.Count(crowd.Polling, "order_not_found")
			unavailable := report.Count(crowd.Polling, "unavailable")
			rig.Equal(t, "answers", notFound+unavailable, 10_000)
			rig.Equal(t, "orders were recorded meanwhile", bought > 3, true)
			return
		default:
			rig.Equal(t, "status", p.Buy("ann").Status, sale.Confirmed)
			connections := stores.Count(`SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE()`)
			rig.Equal(t, "the lookups use at most 20 connections", connections <= 20, true)
		}
	}
}

func TestAMySQLErrorIsNeitherCachedNorShownAsNotFound(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1)
	id := shop.Buy("ann").ID
	shop.EndAndClose()
	shop.Exec(`ALTER TABLE orders RENAME TO orders_away`)
	shop.Poll(id).Is("unavailable")
	shop.Exec(`ALTER TABLE orders_away RENAME TO orders`)
	shop.Poll(id).Is("200")
}
