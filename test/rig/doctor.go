package rig

import (
	"testing"

	"doorbuster/internal/wire"
)

// The Finding function returns the result of one check from a report of "doorbuster doctor".
func Finding(t testing.TB, checkup wire.Checkup, check string) wire.Finding {
	t.Helper()
	for _, finding := range checkup.Findings {
		if finding.Check == check {
			return finding
		}
	}
	t.Fatalf("there is no finding for %s in %+v", check, checkup.Findings)
	return wire.Finding{}
}
