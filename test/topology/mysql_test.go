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

// runDoctor runs the checks of "doorbuster doctor" directly against the given MySQL and Redis.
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
	root := rig.Must(server.Root.Conn(t.Context()))(t) // connect now, because the test later restricts new logins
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
	// "Error 18" matches both MySQL's error 1862 and MariaDB's error 1820.
	refuses(strings.Replace(stores.MySQLDSN, "root", "old", 1), "Error 18")

	exec(`SET GLOBAL binlog_format = 'STATEMENT'`)
	refuses(stores.MySQLDSN, "binlog_format is STATEMENT")
	rig.Equal(t, "tables", stores.Count(`SELECT COUNT(*) FROM information_schema.tables WHERE table_name = 'sales'`), 0)
	finding := rig.Finding(t, runDoctor(t, stores.Stores), "MySQL binary log format")
	rig.Equal(t, "the doctor's level", finding.Level, wire.Failure)

	exec(`SET GLOBAL binlog_format = 'MIXED', GLOBAL require_secure_transport = ON`)
	// Match only the word "Error", because the error number is 3159 in MySQL and 1045 in MariaDB.
	refuses(stores.MySQLDSN, "Error")
	p := stores.Run("serve", ca.trust(), "DOORBUSTER_MYSQL_DSN="+stores.MySQLDSN+"?tls=true")
	p.Open(1)
	p.Buy("ann")
}

// proxy is a TCP proxy in front of MySQL. It rewrites any statement that sets the MySQL variable "wait_timeout", so
// that the statement has no effect.
type proxy struct {
	server    string
	idleLimit time.Duration // the proxy closes a client connection that is idle for this long
	open      *atomic.Int64 // if not nil, counts the open connections to server
	// switched simulates a switch to a new primary server. After a test stores an address in this field, new
	// connections go to that address. The field may be nil.
	switched *atomic.Pointer[string]
}

// start starts the proxy, and returns its address.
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
		_ = client.SetReadDeadline(time.Now().Add(p.idleLimit)) // if this fails, the Read below fails too
		n, err := client.Read(buffer)
		if err != nil {
			return
		}
		// Replace the name wait_timeout with the name of a user variable, so that the statement has no effect. Both
		// names have the same length, so the length in the packet header stays correct.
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
	rig.Equal(t, "with a proxy that keeps idle clients", finding.Level, wire.Failure)
	rig.Contains(t, finding.Advice, "mysql-max_transaction_idle_time to 5000")
}

// After a switch to a new primary server, the old primary still answers reads. Doorbuster sees no error, so it has no
// reason to reconnect. Doorbuster's connections move to the new primary only because each connection has a maximum
// lifetime.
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
