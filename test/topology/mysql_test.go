package topology_test

import (
	"bytes"
	"cmp"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"doorbuster/api/doctor"
	"doorbuster/cmd/doorbuster/app"
	"doorbuster/internal/timing"
	"doorbuster/internal/wire"
	"doorbuster/store"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// runDoctor runs the doctor as its command does when it is given the stores.
func runDoctor(t *testing.T, stores app.Stores) wire.Checkup {
	connection := rig.Must(app.Dial(stores, nil, rig.Log(t)))(t)
	defer connection.Close()
	return doctor.Run(t.Context(), doctor.Target{Servers: connection.Servers, Open: connection.Open})
}

func TestAnUnusableMySQLStopsTheStartup(t *testing.T) {
	t.Parallel()
	ca := newAuthority(t)
	certificate, key := ca.issue("127.0.0.1")
	args := []string{"--log-bin=binlog", "--server-id=1", "--ssl-cert=" + certificate, "--ssl-key=" + key}
	server := rig.Must(servers.StartMySQL(t.Context(), t.TempDir(), args...))(t)
	t.Cleanup(server.Close)
	stores := rig.StoresOn(t, server.DSN(), os.Getenv("DOORBUSTER_TEST_REDIS_URL"), store.Single)
	root := rig.Must(server.Root.Conn(t.Context()))(t) // it outlasts the changes to who may connect
	defer root.Close()
	exec := func(statement string) { rig.Must(root.ExecContext(t.Context(), statement))(t) }
	refuses := func(dsn, cause string) {
		t.Helper()
		wantRefusal(t, stores.Launch("serve", "DOORBUSTER_MYSQL_DSN="+dsn), "DOORBUSTER_MYSQL_DSN", cause)
	}

	refuses(stores.MySQLDSN+"?tls=true", "certificate")
	refuses(stores.MySQLDSN+"?sslmode=1", "sslmode")
	exec(`CREATE USER locked@'127.0.0.1' ACCOUNT LOCK`)
	refuses(strings.Replace(stores.MySQLDSN, "root", "locked", 1), "locked")
	exec(`CREATE USER old@'127.0.0.1' PASSWORD EXPIRE`)
	exec(`GRANT ALL ON *.* TO old@'127.0.0.1'`)
	refuses(strings.Replace(stores.MySQLDSN, "root", "old", 1), "Error 18") // 1862, or 1820 in MariaDB

	exec(`SET GLOBAL binlog_format = 'STATEMENT'`)
	refuses(stores.MySQLDSN, "binlog_format is STATEMENT")
	rig.Equal(t, "tables", stores.Count(`SELECT COUNT(*) FROM information_schema.tables WHERE table_name = 'sales'`), 0)
	finding := rig.Finding(t, runDoctor(t, stores.Stores), "MySQL binary log format")
	rig.Equal(t, "the doctor's level", finding.Level, wire.Failure)

	exec(`SET GLOBAL binlog_format = 'MIXED', GLOBAL require_secure_transport = ON`)
	refuses(stores.MySQLDSN, "Error") // 3159, or 1045 in MariaDB
	p := stores.Run("serve", ca.trust(), "DOORBUSTER_MYSQL_DSN="+stores.MySQLDSN+"?tls=true")
	p.Open(1)
	p.Buy("ann")
}

// proxy stands before MySQL, and keeps wait_timeout from it.
type proxy struct {
	server    string
	idleLimit time.Duration // after which it hangs up on a silent client
	open      *atomic.Int64 // counts its connections to server, if set
	// switched has the address of another server, once new connections should go there. It may be nil.
	switched *atomic.Pointer[string]
}

// start returns the proxy's address.
func (p proxy) start(t *testing.T) string {
	socket := rig.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	var running sync.WaitGroup
	t.Cleanup(func() {
		_ = socket.Close()
		running.Wait()
	})
	running.Go(func() {
		for {
			client, err := socket.Accept()
			if err != nil {
				return
			}
			address, counter := p.server, p.open
			if p.switched != nil && p.switched.Load() != nil {
				address, counter = *p.switched.Load(), nil
			}
			counter = cmp.Or(counter, new(atomic.Int64))
			server, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
			if err != nil {
				_ = client.Close()
				continue
			}
			running.Go(func() { p.forwardRequests(client, server) })
			counter.Add(1)
			running.Go(func() {
				defer counter.Add(-1)
				defer client.Close()
				_, _ = io.Copy(client, server)
			})
		}
	})
	return socket.Addr().String()
}

func (p proxy) forwardRequests(client, server net.Conn) {
	defer server.Close()
	buffer := make([]byte, 64<<10)
	for {
		_ = client.SetReadDeadline(time.Now().Add(p.idleLimit)) // on a closed connection, the read fails too
		n, err := client.Read(buffer)
		if err != nil {
			return
		}
		// A user variable of the same length leaves the packet's header true.
		request := bytes.ReplaceAll(buffer[:n], []byte(" wait_timeout"), []byte(" @not_applied"))
		if _, err := server.Write(request); err != nil {
			return
		}
	}
}

func TestTheDoctorChecksWhetherAFrozenProcessWouldKeepItsLock(t *testing.T) {
	t.Parallel()
	rig.NeedServers(t)
	stores := rig.NewStores(t)
	behindProxy := func(idleLimit time.Duration) app.Stores {
		config := rig.Must(mysql.ParseDSN(stores.MySQLDSN))(t)
		config.Addr = proxy{server: config.Addr, idleLimit: idleLimit}.start(t)
		proxied := stores.Stores
		proxied.MySQLDSN = config.FormatDSN()
		return proxied
	}
	var direct, careless, advised wire.Checkup
	carelessStores := behindProxy(time.Hour)
	advisedStores := behindProxy(timing.SessionIdleTimeout)
	var examining sync.WaitGroup
	examining.Go(func() { direct = runDoctor(t, stores.Stores) })
	examining.Go(func() { careless = runDoctor(t, carelessStores) })
	examining.Go(func() { advised = runDoctor(t, advisedStores) })
	examining.Wait()

	const check = "MySQL frozen clients"
	rig.Equal(t, "with no proxy", rig.Finding(t, direct, check).Level, wire.Fine)
	rig.Equal(t, "with a proxy that is set as advised", rig.Finding(t, advised, check).Level, wire.Fine)
	finding := rig.Finding(t, careless, check)
	rig.Equal(t, "with a proxy that waits on", finding.Level, wire.Failure)
	rig.Contains(t, finding.Advice, "mysql-max_transaction_idle_time to 5000")
}

// A demoted primary still answers reads, so nothing but their age makes the connections leave it.
func TestEveryConnectionFollowsASwitchover(t *testing.T) {
	t.Parallel()
	rig.NeedServers(t)
	stores := rig.NewStores(t)
	config := rig.Must(mysql.ParseDSN(stores.MySQLDSN))(t)
	front := proxy{server: config.Addr, idleLimit: time.Hour, open: new(atomic.Int64)}
	front.switched = new(atomic.Pointer[string])
	config.Addr = front.start(t)
	p := stores.Run("serve", "DOORBUSTER_MYSQL_DSN="+config.FormatDSN())
	p.Open(1)
	p.Buy("ann")
	p.Events()

	front.switched.Store(&front.server)
	rig.Within(t, 30*time.Second, "no connection is left to the old server", func() bool {
		rig.Equal(t, "events", len(p.Events()), 1)
		return front.open.Load() == 0
	})
}
