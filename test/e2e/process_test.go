package e2e_test

import (
	"cmp"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/store"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

func TestABadSettingStopsTheStartWithOneLineThatNamesIt(t *testing.T) {
	t.Parallel()
	stores := rig.NewStores(t)
	for _, setting := range []string{
		"DOORBUSTER_MYSQL_DSN=",
		"DOORBUSTER_MYSQL_DSN=ann:hunter2@localhost",
		"DOORBUSTER_MYSQL_DSN=" + stores.MySQLDSN + "_missing",
		"DOORBUSTER_MYSQL_DSN=" + strings.Replace(stores.MySQLDSN, "root", "root:hunter2", 1),
		"DOORBUSTER_REDIS_URL=",
		"DOORBUSTER_REDIS_URL=redis://ann:hunter2@%zz",
		"DOORBUSTER_REDIS_MODE=ring",
		"DOORBUSTER_ADMIN_KEY=",
		"DOORBUSTER_ADMIN_KEY=hunter2",
		"DOORBUSTER_API_KEY=hunter2",
		"DOORBUSTER_JWT_SECRET=hunter2",
		"DOORBUSTER_API_KEY=" + servers.AdminKey,
		"DOORBUSTER_MAX_QUEUED=0",
		"DOORBUSTER_MAX_QUEUED=many",
		"DOORBUSTER_DRAIN=1h",
		"DOORBUSTER_LISTEN=nowhere",
	} {
		p := stores.Launch("serve", setting)
		err := p.Wait(time.Minute)
		variable, _, _ := strings.Cut(setting, "=")
		output := p.Output()
		oneLine := strings.Count(output, "\n") == 1
		namesIt := strings.Contains(output, variable)
		showsSecret := strings.Contains(output, "hunter2")
		if err == nil || !oneLine || !namesIt || showsSecret {
			t.Errorf("%s ended with %v:\n%s", setting, err, output)
		}
	}
}

func TestAProcessWaitsForItsServersAndIsAliveMeanwhile(t *testing.T) {
	t.Parallel()
	redis := rig.PrivateRedis(t)
	stores := rig.StoresWith(t, redis.URL(), store.Single)
	redis.Kill()
	server := stores.Launch("serve")
	worker := stores.Launch("worker")
	server.AwaitOutput("waiting for Redis")
	worker.AwaitOutput("waiting for Redis")
	server.Anyone.Get("/healthz").Is("200")
	server.Anyone.Get("/readyz").Is("unavailable")
	server.Order("ann").Is("unavailable")
	rig.Check(t, worker.Doorbuster.Stop())

	rig.Check(t, redis.Restart())
	rig.Check(t, server.Ready(t.Context()))
	server.Open(1)
	server.Buy("ann")
}

func TestSIGTERMFailsReadinessKeepsServingAndExitsCleanly(t *testing.T) {
	t.Parallel()
	p := rig.NewStores(t).Run("serve", "DOORBUSTER_DRAIN=8s")
	p.Open(5)
	p.Signal(syscall.SIGTERM)
	rig.Eventually(t, "/readyz fails", func() bool { return p.Anyone.Get("/readyz").Outcome() == "unavailable" })
	p.Anyone.Get("/healthz").Is("200")
	p.Order("ann").Is("202")
	rig.Check(t, p.Wait(15*time.Second))
	rig.Equal(t, "orders", p.Count(`SELECT COUNT(*) FROM orders`), 1)
}

func TestAWorkerListensOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	p := rig.NewStores(t).Launch("worker", "DOORBUSTER_ADMIN_LISTEN=", "DOORBUSTER_ADMIN_KEY=")
	p.AwaitOutput(`door="" admin="" worker=true`)
	rig.Check(t, p.Doorbuster.Stop())
}

func TestHelpNamesEachVariableAndNoSecret(t *testing.T) {
	t.Parallel()
	help := exec.CommandContext(t.Context(), rig.Binary(t), "serve", "--help")
	help.Env = []string{
		"DOORBUSTER_ADMIN_KEY=" + servers.AdminKey,
		"DOORBUSTER_MYSQL_DSN=ann:" + servers.AdminKey + "@/db",
	}
	output := string(rig.Must(help.Output())(t))
	rig.Contains(t, output, "$DOORBUSTER_ADMIN_KEY", "$DOORBUSTER_MYSQL_DSN", "127.0.0.1:8080")
	rig.Equal(t, "the help shows a secret", strings.Contains(output, servers.AdminKey), false)

	version := exec.CommandContext(t.Context(), rig.Binary(t), "--version")
	rig.Contains(t, string(rig.Must(version.Output())(t)), "doorbuster ")
}

// doorWithFewFiles starts a door with a limit of 1,000 open files. That door accepts at most 500 connections.
func doorWithFewFiles(t *testing.T) rig.Process {
	script := filepath.Join(t.TempDir(), "limited")
	text := "#!/bin/sh\nulimit -n 1000\nexec '" + rig.Binary(t) + "' \"$@\"\n"
	rig.Check(t, os.WriteFile(script, []byte(text), 0o700)) //nolint:gosec // the script must be executable
	p := rig.NewStores(t).LaunchBinary(script, "api")
	rig.Check(t, p.Ready(t.Context()))
	return p
}

func TestSilentAndHalfSentRequestsAreEvictedBeforeTheyTimeOut(t *testing.T) {
	p := doorWithFewFiles(t)
	p.Open(1)
	var first net.Conn
	for i := range 1500 {
		connection := rig.Must(new(net.Dialer).DialContext(t.Context(), "tcp", p.DoorURL[len("http://"):]))(t)
		defer connection.Close()
		if i%2 == 0 {
			rig.Must(io.WriteString(connection, "GET /healthz HTTP/1.1\r\n"))(t)
		}
		first = cmp.Or(first, connection)
	}
	// The door must close the oldest connection to make room for new connections. After 10 s, the door's read timeout
	// would also close that connection. We wait only 5 s, so that the read timeout cannot make this test pass.
	rig.Check(t, first.SetReadDeadline(time.Now().Add(5*time.Second)))
	_, err := first.Read(make([]byte, 1))
	rig.Equal(t, "the oldest connection is still open", errors.Is(err, os.ErrDeadlineExceeded), false)
	p.OrderFrom(rig.Slug, "ann").Is("202")
}

// This test is not parallel, because its many clients would leave too little CPU time for other tests.
func TestIdleConnectionsCannotBlockNewClients(t *testing.T) {
	p := doorWithFewFiles(t)
	const visitors = 6500 // far more than the door's connection limit
	var answered sync.WaitGroup
	answered.Add(visitors)
	slots := make(chan struct{}, 50)
	pollAndStay := func(v *crowd.Visitor, _ int) error {
		slots <- struct{}{}
		v.Poll("none", servers.APIKey, 0)
		<-slots
		answered.Done()
		answered.Wait() // keep the connection open until every visitor has a response
		return nil
	}
	load := crowd.Load{Doors: []string{p.DoorURL}, Connections: visitors, Visits: visitors}
	report := rig.Must(load.Run(t.Context(), pollAndStay))(t)
	rig.Equal(t, "answers", report.Count(crowd.Polling, "order_not_found"), visitors)
}
