package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// binary is the product. It has no race detector, under which the demo's
// embedded engines are too slow for its payment window.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "doorbuster-cli-")
	if err == nil {
		defer os.RemoveAll(dir)
		binary, err = servers.Build(context.Background(), dir)
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	m.Run()
}

// terminal runs commands against one shop, in a directory of its own.
type terminal struct {
	*rig.Shop
	t   *testing.T
	dir string
	env []string
}

func newTerminal(t *testing.T, options ...rig.Option) *terminal {
	t.Parallel()
	shop := rig.NewShop(t, options...)
	return &terminal{shop, t, t.TempDir(), []string{
		"USER=robin", "TZ=UTC", "DOORBUSTER_URL=" + shop.Backend.URL, "DOORBUSTER_ADMIN_URL=" + shop.Admin.URL,
		"DOORBUSTER_ADMIN_KEY=" + servers.AdminKey, "DOORBUSTER_API_KEY=" + servers.APIKey, "DOORBUSTER_JWT_SECRET=" + servers.JWTSecret,
	}}
}

// run checks a command's exit code and output, and returns the output. Words
// before the command that have a = are settings.
func (term *terminal) run(line string, code int, parts ...string) string {
	term.t.Helper()
	words, env := strings.Fields(line), term.env
	for strings.Contains(words[0], "=") {
		env, words = append(env[:len(env):len(env)], words[0]), words[1:]
	}
	command := exec.CommandContext(term.t.Context(), binary, words...)
	command.Dir, command.Env = term.dir, env
	output, err := command.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || command.ProcessState.ExitCode() != code {
		term.t.Fatalf("%s: %v, want exit code %d:\n%s", line, err, code, output)
	}
	rig.Contains(term.t, string(output), parts...)
	return string(output)
}
