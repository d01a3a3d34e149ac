package rig

import (
	"os"
	"strings"
	"testing"

	"doorbuster/test/servers"
)

// Process is a [Shop] that runs as a separate operating system process.
type Process struct {
	*Shop
	*servers.Doorbuster
}

// Binary returns the path of the doorbuster binary that "make test" has built.
func Binary(t testing.TB) string {
	t.Helper()
	NeedServers(t)
	return os.Getenv("DOORBUSTER_TEST_BINARY")
}

// Launch starts the command "serve", "api" or "worker" as a process, and does not wait until it is ready.
func (s *Stores) Launch(command string, env ...string) Process {
	s.t.Helper()
	return s.LaunchBinary(Binary(s.t), command, env...)
}

// LaunchBinary is like [Stores.Launch], but runs the given binary.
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
			s.t.Errorf("%s reported a data race or a panic", command)
		}
		if s.t.Failed() {
			s.t.Logf("output of %s:\n%s", command, output[max(0, len(output)-6000):])
		}
	})
	return Process{Shop: s.shop(d.DoorURL, d.AdminURL), Doorbuster: d}
}

// Run starts the command "serve", "api" or "worker" as a process, and waits until it is ready.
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
