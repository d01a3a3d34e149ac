package e2e_test

import (
	"strings"
	"testing"
	"time"

	"doorbuster/test/rig"
)

func TestANewerSchemaStopsWritesAndPreventsANewProcessFromStarting(t *testing.T) {
	t.Parallel()
	stores := rig.NewStores(t)
	running := stores.Run("serve")
	running.Open(5)
	id := running.Buy("ann").ID
	stores.Exec(`INSERT INTO doorbuster_migrations (version_id, is_applied) VALUES (1000, 1)`)

	rig.Eventually(t, "/readyz fails", func() bool { return running.Anyone.Get("/readyz").Status != 200 })
	running.Anyone.Get("/readyz").Is("unavailable").Says("later release")
	running.Anyone.Get("/healthz").Is("200")
	running.Order("bob").Is("unavailable").Says("later release")
	running.Pay(id, "a").Is("unavailable").Says("later release")
	rig.Contains(t, running.Output(), "level=ERROR", "has stopped writing data")
	rig.Equal(t, "entries", stores.Count(`SELECT COUNT(*) FROM journal`), 2)
	rig.Check(t, running.Doorbuster.Stop())

	refused := stores.Launch("serve")
	err := refused.Wait(time.Minute)
	if err == nil || strings.Count(refused.Output(), "\n") != 1 {
		t.Errorf("the process ended with %v:\n%s", err, refused.Output())
	}
	rig.Contains(t, refused.Output(), "version 1000", "later release")
}
