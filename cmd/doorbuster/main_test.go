package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// The variable `binary` is the path of the doorbuster program under test. The program is built without the race
// detector. With the detector, miniredis and SQLite are so slow that the demo's buyers miss their payment deadline.
var binary string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// buildAndRun builds the binary and runs the tests. The result of m.Run can be ignored here, because the testing
// package saves that result and uses it as the exit code.
func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "doorbuster-cli-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary, err = servers.Build(context.Background(), dir)
	if err != nil {
		return err
	}
	m.Run()
	return nil
}

// decode parses the JSON that a command has printed.
func decode[T any](t *testing.T, text string) (document T) {
	t.Helper()
	rig.Check(t, json.Unmarshal([]byte(text), &document))
	return document
}

// A terminal runs doorbuster commands against one test deployment, in a temporary directory.
type terminal struct {
	*rig.Shop
	t     *testing.T
	dir   string
	env   []string
	input string // what the user types while a command runs
}

// newTerminal marks the test as parallel, and starts a Doorbuster deployment for the test.
func newTerminal(t *testing.T, options ...rig.Option) *terminal {
	t.Parallel()
	shop := rig.NewShop(t, options...)
	return &terminal{
		Shop: shop,
		t:    t,
		dir:  t.TempDir(),
		env: []string{
			"USER=robin",
			"TZ=UTC",
			"DOORBUSTER_URL=" + shop.Backend.URL,
			"DOORBUSTER_ADMIN_URL=" + shop.Admin.URL,
			"DOORBUSTER_ADMIN_KEY=" + servers.AdminKey,
			"DOORBUSTER_API_KEY=" + servers.APIKey,
			"DOORBUSTER_JWT_SECRET=" + servers.JWTSecret,
		},
	}
}

// write creates a file in the terminal's directory.
func (term *terminal) write(name, content string) {
	rig.Check(term.t, os.WriteFile(filepath.Join(term.dir, name), []byte(content), 0o600))
}

// run runs a doorbuster command and returns the command's output. The test fails unless the command exits with the
// given code and the output contains all the given parts. As in a shell, you can set environment variables by writing
// NAME=value before the command.
func (term *terminal) run(line string, code int, parts ...string) string {
	term.t.Helper()
	words := strings.Fields(line)
	env := slices.Clone(term.env)
	for strings.Contains(words[0], "=") {
		env = append(env, words[0])
		words = words[1:]
	}
	command := exec.CommandContext(term.t.Context(), binary, words...)
	command.Dir = term.dir
	command.Env = env
	command.Stdin = strings.NewReader(term.input)
	output, err := command.CombinedOutput()
	_, exited := errors.AsType[*exec.ExitError](err)
	ran := err == nil || exited
	if !ran || command.ProcessState.ExitCode() != code {
		term.t.Fatalf("%s: %v, want exit code %d:\n%s", line, err, code, output)
	}
	rig.Contains(term.t, string(output), parts...)
	return string(output)
}
