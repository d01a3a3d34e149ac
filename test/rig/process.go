package rig

import (
	"os"
	"strings"
	"testing"

	"doorbuster/test/servers"
)

// Process is a shop that runs as a process of its own.
type Process struct {
	*Shop
	*servers.Doorbuster
}

// Binary returns the product as make test has built it.
func Binary(t testing.TB) string {
	t.Helper()
	NeedServers(t)
	return os.Getenv("DOORBUSTER_TEST_BINARY")
}

// Launch starts "serve", "api" or "worker", without waiting for it.
func (s *Stores) Launch(command string, env ...string) Process {
	s.t.Helper()
	return s.LaunchBinary(Binary(s.t), command, env...)
}

// LaunchBinary is [Stores.Launch] for another build of the product.
func (s *Stores) LaunchBinary(binary, command string, env ...string) Process {
	s.t.Helper()
	installation := servers.Installation{
		Binary:   binary,
		Dir:      s.t.TempDir(),
		DSN:      s.MySQLDSN,
		RedisURL: s.RedisURL,
		Env:      []string{"DOORBUSTER_REDIS_MODE=" + string(s.RedisMode), "GORACE=atexit_sleep_ms=0"},
	}
	d := Must(installation.Launch(command, env...))(s.t)
	s.t.Cleanup(func() {
		d.Kill()
		output := d.Output()
		if strings.Contains(output, "DATA RACE") || strings.Contains(output, "panic") {
			s.t.Errorf("%s has a fault", command)
		}
		if s.t.Failed() {
			s.t.Logf("%s said:\n%s", command, output[max(0, len(output)-6000):])
		}
	})
	return Process{Shop: s.shop(d.DoorURL, d.AdminURL), Doorbuster: d}
}

// Run starts "serve", "api" or "worker", and waits until it is ready.
func (s *Stores) Run(command string, env ...string) Process {
	s.t.Helper()
	p := s.Launch(command, env...)
	Check(s.t, p.Ready(s.t.Context()))
	return p
}

// AwaitOutput waits until the process has written the text.
func (p Process) AwaitOutput(text string) {
	p.t.Helper()
	Eventually(p.t, "the process writes "+text, func() bool { return strings.Contains(p.Output(), text) })
}
