// Package backup_test runs the commands of docs/runbook.md, as they are written there.
package backup_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// commandsUnder returns the first block of commands under a heading of the runbook.
func commandsUnder(t *testing.T, heading string) string {
	t.Helper()
	runbook := string(rig.Must(os.ReadFile("../../docs/runbook.md"))(t))
	_, section, _ := strings.Cut(runbook, "\n### "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n##")
	_, block, found := strings.Cut(section, "```sh\n")
	if !found {
		t.Fatalf("the runbook has no commands under %q", heading)
	}
	commands, _, _ := strings.Cut(block, "```")
	return commands
}

// The type "operator" runs the runbook's commands in a temporary home directory, which also contains the backup.
type operator struct {
	t    *testing.T
	home string
	// programsHeading is the heading of the runbook section that says which MySQL or MariaDB programs to use.
	programsHeading string
}

func newOperator(t *testing.T) operator {
	rig.NeedServers(t)
	o := operator{t: t, home: t.TempDir(), programsHeading: "The programs of MySQL"}
	if onMariaDB(t) {
		o.programsHeading = "The programs of MariaDB"
	}
	return o
}

func onMariaDB(t *testing.T) bool {
	return rig.NewStores(t).Count(`SELECT VERSION() LIKE '%MariaDB%'`) == 1
}

func (o operator) logIn(server *servers.MySQL, password string) {
	o.t.Helper()
	env := "MYSQL_PORT=" + servers.Port(server.Address) + "\nMYSQL_ROOT_PASSWORD=\"" + password + "\"\n"
	rig.Check(o.t, os.WriteFile(filepath.Join(o.home, ".env"), []byte(env), 0o600))
	o.follow("Log in")
}

// follow runs the commands under a heading of the runbook, and stops the test if they fail.
func (o operator) follow(heading string, variables ...string) {
	o.t.Helper()
	if output, err := o.try(heading, variables...); err != nil {
		o.t.Fatalf("%s: %v\n%s", heading, err, output)
	}
}

func (o operator) try(heading string, variables ...string) ([]byte, error) {
	script := commandsUnder(o.t, o.programsHeading) + commandsUnder(o.t, heading)
	shell := exec.CommandContext(o.t.Context(), "sh", "-c", script)
	shell.Dir = o.home
	shell.Env = append(variables, "PATH="+os.Getenv("PATH"), "HOME="+o.home, "TZ=UTC")
	return shell.CombinedOutput()
}
