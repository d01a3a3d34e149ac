package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

func TestTheDemoSellsOutAndItsLinesAndTheREADMEsWork(t *testing.T) {
	t.Parallel()
	demo := rig.Must(servers.Start(t.TempDir(), nil, binary, "demo", "--listen=127.0.0.1:0", "--admin-listen=127.0.0.1:0"))(t)
	t.Cleanup(demo.Kill)
	rig.Eventually(t, "the demo is ready", func() bool {
		return strings.Contains(demo.Output(), "Ready.") || strings.Contains(demo.Output(), "doorbuster:")
	})
	rig.Contains(t, demo.Output(), "refused   4500\n", "paid      450\n", "expired   50\n", "resold    50\n", "sold      500\n", "oversold  0\n")
	_, paste, _ := strings.Cut(demo.Output(), "another terminal:")
	paste, _, _ = strings.Cut(paste, "Ready.")
	shell := func(script string) string {
		command := exec.CommandContext(t.Context(), "sh", "-ec", script)
		command.Dir, command.Env = "../..", []string{"PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH")}
		output, err := command.CombinedOutput()
		if err != nil {
			t.Errorf("%v:\n%s", err, output)
		}
		return string(output)
	}
	rig.Contains(t, shell(paste), `"status":"queued"`, `"status":"unpaid"`, `"available":99`)

	_, tour, _ := strings.Cut(string(rig.Must(os.ReadFile("../../README.md"))(t)), "## A first sale")
	lines := regexp.MustCompile("(?s)```sh\n(.*?)```").FindStringSubmatch(tour)[1]
	exports := strings.Join(regexp.MustCompile(`(?m)^export .*\n`).FindAllString(paste, -1), "")
	rig.Contains(t, shell(exports+lines), `"availability":"in_stock"`, `"status":"unpaid"`, `"status":"applied"`, "Takings  129.00 EUR")
	rig.Check(t, demo.Stop())
}
