package main

import (
	"os/exec"
	"strings"
	"testing"

	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// startDemo returns a demo that has held its sale, and the lines that it asks
// the user to paste.
func startDemo(t *testing.T) (demo *servers.Process, paste string) {
	t.Helper()
	binary := rig.Must(servers.Build(t.Context(), t.TempDir()))(t)
	demo = rig.Must(servers.Start(t.TempDir(), nil, binary, "demo", "--listen=127.0.0.1:0", "--admin-listen=127.0.0.1:0"))(t)
	t.Cleanup(demo.Kill)
	rig.Eventually(t, "the demo is ready", func() bool {
		return strings.Contains(demo.Output(), "Ready.") || strings.Contains(demo.Output(), "doorbuster:")
	})
	_, paste, _ = strings.Cut(demo.Output(), "another terminal:")
	paste, _, _ = strings.Cut(paste, "Ready.")
	return demo, paste
}

func TestTheDemoSellsOutAndItsCurlLinesWork(t *testing.T) {
	t.Parallel()
	demo, paste := startDemo(t)
	rig.Contains(t, demo.Output(), "sold      500\n", "expired   50\n", "paid      4", "oversold  0\n")
	output := rig.Must(exec.CommandContext(t.Context(), "sh", "-ec", paste).CombinedOutput())(t)
	rig.Contains(t, string(output), `"status":"queued"`, `"status":"unpaid"`, `"available":99`)
	rig.Check(t, demo.Stop())
}
