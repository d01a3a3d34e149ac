package e2e_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/go-sql-driver/mysql"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/sale"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// tap passes connections on to MySQL, and keeps what the clients say.
type tap struct {
	mu    sync.Mutex
	heard bytes.Buffer
}

func (p *tap) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.heard.Write(b)
}

func (p *tap) count(text string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.Count(p.heard.String(), text)
}

// newTap returns a tap, and the setting that sends a process through it.
func newTap(t *testing.T, dsn string) (*tap, string) {
	config, p := rig.Must(mysql.ParseDSN(dsn))(t), &tap{}
	server, socket := config.Addr, rig.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { _ = socket.Close() })
	go func() {
		for client, err := socket.Accept(); err == nil; client, err = socket.Accept() {
			if upstream, err := new(net.Dialer).DialContext(t.Context(), "tcp", server); err == nil {
				go func() { _, _ = io.Copy(upstream, io.TeeReader(client, p)); _ = upstream.Close() }()
				go func() { _, _ = io.Copy(client, upstream); _ = client.Close() }()
			}
		}
	}()
	config.Addr = socket.Addr().String()
	return p, "DOORBUSTER_MYSQL_DSN=" + config.FormatDSN()
}

// It runs alone: its crowd would starve the other tests, and theirs its one load.
func TestAThousandReadsOnTwoDoorsCostOneLoad(t *testing.T) {
	rig.NeedServers(t)
	shop := rig.NewShop(t)
	shop.Open(1)
	id := string(shop.Buy("ann").ID)
	shop.CloseOut()
	queries, tapped := newTap(t, shop.MySQLDSN)
	load := crowd.Load{Doors: []string{shop.Run("api", tapped).DoorURL, shop.Run("api", tapped).DoorURL}, Connections: 1000, Visits: 1000}

	report := rig.Must(load.Run(t.Context(), func(v *crowd.Visitor, _ int) error { v.Poll(id, servers.APIKey, 0); return nil }))(t)
	rig.Equal(t, "polls", report.Count(crowd.Polling, crowd.OK), 1000)
	rig.Equal(t, "loads of the order", queries.count(id), 1)

	report = rig.Must(load.Run(t.Context(), func(v *crowd.Visitor, _ int) error { v.Browse("no-such-sale"); return nil }))(t)
	rig.Equal(t, "pages", report.Count(crowd.Browsing, "sale_not_found"), 1000)
	rig.Equal(t, "loads of the sale", queries.count("no-such-sale"), 1)
}

func TestUnknownIDsCannotStarveOrdersOfConnections(t *testing.T) {
	t.Parallel()
	rig.NeedServers(t)
	stores := rig.NewStores(t)
	p := stores.Run("serve")
	p.Open(1)
	p.Restock(1000).Is("200")
	done := make(chan crowd.Report)
	go func() {
		report, _ := crowd.Load{Doors: []string{p.DoorURL}, Connections: 100, Visits: 10_000}.Run(t.Context(), func(v *crowd.Visitor, n int) error {
			v.Poll(string(sale.NewOrderID(rig.Slug, "nobody", fmt.Sprint(n))), servers.APIKey, 0)
			return nil
		})
		done <- report
	}()
	for bought := 0; ; bought++ {
		select {
		case report := <-done:
			rig.Equal(t, "answers", report.Count(crowd.Polling, "order_not_found")+report.Count(crowd.Polling, "unavailable"), 10_000)
			rig.Equal(t, "orders were recorded meanwhile", bought > 3, true)
			return
		default:
			rig.Equal(t, "status", p.Buy("ann").Status, sale.Confirmed)
			connections := stores.Count(`SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE()`)
			rig.Equal(t, "the lookups keep to a few connections", connections <= 20, true)
		}
	}
}

func TestAMySQLErrorIsNeitherCachedNorShownAsNotFound(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(1)
	id := shop.Buy("ann").ID
	shop.CloseOut()
	shop.Exec(`ALTER TABLE orders RENAME TO orders_away`)
	shop.Poll(id).Is("unavailable")
	shop.Exec(`ALTER TABLE orders_away RENAME TO orders`)
	shop.Poll(id).Is("200")
}
