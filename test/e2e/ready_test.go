package e2e_test

import (
	"net/http"
	"testing"
	"time"

	"doorbuster/test/rig"
)

func TestTheDoorAndTheAdminListenerAreReadyTogether(t *testing.T) {
	t.Parallel()
	stores := rig.NewStores(t)
	for range 3 {
		p := stores.Launch("api")
		rig.Eventually(t, "the process listens", func() bool { return p.Admin.Get("/healthz").Status == http.StatusOK })
		// The admin HTTP server must be ready as soon as the door is ready. If the admin server were late, it would be
		// late by only a few milliseconds. To detect such a short delay, poll without a pause.
		deadline := time.Now().Add(time.Minute)
		for p.Anyone.Get("/readyz").Status != http.StatusOK && time.Now().Before(deadline) {
			continue
		}
		p.Admin.Get("/readyz").Is("200")
		p.Admin.Get("/v1/whoami").Is("200")
		p.Kill()
	}
}
