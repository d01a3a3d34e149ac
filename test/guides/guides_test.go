// Package guides_test runs the commands of the guides in docs, and compares their output with what the guides show.
package guides_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

const repository = "../.."

func TestTheBackendGuideWorksAsWritten(t *testing.T) {
	t.Parallel()
	needPrograms(t, "bash", "curl", "jq", "openssl")
	follow(t, "docs/guide-backend.md")
}

func TestTheGuideToManySalesWorksAsWritten(t *testing.T) {
	t.Parallel()
	needPrograms(t, "bash", "curl", "jq")
	follow(t, "docs/guide-many-sales.md")
}

func TestTheRaffleGuideWorksAsWritten(t *testing.T) {
	t.Parallel()
	needPrograms(t, "bash", "curl", "jq")
	follow(t, "docs/guide-raffle.md")
}

// needPrograms skips the test if a program is missing. Under "make test", a missing program fails the test instead.
func needPrograms(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		_, err := exec.LookPath(program)
		if err != nil && !rig.Real() {
			t.Skipf("needs %s: run make test", program)
		}
		rig.Check(t, err)
	}
}

// follow runs all steps of a guide in one shell, and reports the first step that fails or prints unexpected output.
func follow(t *testing.T, guide string) {
	t.Helper()
	text := rig.Must(os.ReadFile(filepath.Join(repository, guide)))(t)
	steps := rig.Must(parseSteps(withFreePorts(string(text))))(t)
	dir := t.TempDir()
	stdout := func(s step) string { return filepath.Join(dir, fmt.Sprint(s.line, ".stdout")) }
	stderr := func(s step) string { return filepath.Join(dir, fmt.Sprint(s.line, ".stderr")) }
	finished := func(s step) string { return filepath.Join(dir, fmt.Sprint(s.line, ".finished")) }

	var script strings.Builder
	for _, s := range steps {
		fmt.Fprintf(&script, "exec >'%s' 2>'%s'\n%s: >'%s'\n", stdout(s), stderr(s), s.commands, finished(s))
	}
	shellErr := runShell(t, script.String())

	for _, s := range steps {
		output := string(rig.Must(os.ReadFile(stdout(s)))(t))
		messages := rig.Must(os.ReadFile(stderr(s)))(t)
		if _, err := os.Stat(finished(s)); err != nil {
			t.Fatalf("%s:%d: the commands failed: %v\n%s%s", guide, s.line, shellErr, output, messages)
		}
		if !s.matches(output) {
			t.Fatalf("%s:%d: the guide shows:\n%sbut got:\n%s%s", guide, s.line, s.output, output, messages)
		}
	}
	rig.Check(t, shellErr)
}

// withFreePorts replaces the fixed ports that a guide uses, so that several tests can run at the same time.
func withFreePorts(guide string) string {
	return strings.NewReplacer(
		"127.0.0.1:3000", servers.FreeAddress(),
		"doorbuster demo", "doorbuster demo --listen=127.0.0.1:0 --admin-listen=127.0.0.1:0 --shop-listen=127.0.0.1:0",
	).Replace(guide)
}

// runShell runs a script in the repository's root directory. If any of the script's processes are still running
// afterwards, runShell kills them and returns an error.
func runShell(t *testing.T, script string) error {
	t.Helper()
	// The timeout is long because a guide compiles Doorbuster, and the build cache may be empty.
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	shell := exec.CommandContext(ctx, "bash", "-e", "-o", "pipefail", "-c", script)
	shell.Dir = repository
	shell.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "DOORBUSTER_") })
	shell.Env = append(shell.Env, "TMPDIR="+t.TempDir())
	// The shell gets its own process group, so that one signal reaches all of its background processes.
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	rig.Check(t, shell.Start())
	err := shell.Wait()
	leftRunning := syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) == nil
	if err == nil && leftRunning {
		return errors.New("the guide leaves a process running")
	}
	return errors.Join(err, ctx.Err())
}
