// Package e2e tests Doorbuster as real processes, with real MySQL and Redis servers.
package e2e_test

import (
	"testing"

	"doorbuster/cmd/doorbuster/crowd"
	"doorbuster/sale"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
)

// startFleet starts two doors and two workers at the same time, and returns the doors.
func startFleet(t *testing.T, stores *rig.Stores) (first, second rig.Process) {
	t.Helper()
	first = stores.Launch("api", "TZ=Asia/Tokyo")
	second = stores.Launch("api", "TZ=America/Denver")
	for _, p := range []rig.Process{first, second, stores.Launch("worker"), stores.Launch("worker")} {
		rig.Check(t, p.Ready(t.Context()))
	}
	return first, second
}

// The drop function returns a simulated flash sale in which each buyer orders one shoe.
func drop(buyers int, doors ...string) crowd.Drop {
	d := crowd.Drop{
		Load:   crowd.Load{Doors: doors, Connections: 64, Visits: buyers},
		Sale:   rig.Slug,
		SKUs:   []string{"shoe"},
		Prefix: "buyer-",
		APIKey: servers.APIKey,
	}
	d.Token = func(n int) string { return rig.Token(d.Buyer(n)) }
	return d
}

func TestThreeThousandBuyersMakeFiveHundredOrders(t *testing.T) {
	t.Parallel()
	stores := rig.NewStores(t)
	first, second := startFleet(t, stores)
	first.Open(500, rig.Limit(1))

	result := rig.Must(drop(3000, first.DoorURL, second.DoorURL).Run(t.Context()))(t)
	rig.Equal(t, "refusals", result.Count(crowd.Ordering, "sold_out"), 2500)
	rig.Equal(t, "winners", len(result.Winners), 500)
	var rows []string
	rig.Check(t, stores.DB.SelectContext(t.Context(), &rows, `SELECT id FROM orders WHERE status = 'confirmed'`))
	rig.Equal(t, "rows", len(rows), 500)
	for _, id := range rows {
		rig.Equal(t, "what the winner saw", result.Winners[id], sale.Confirmed)
	}
	rig.Equal(t, "failures", stores.Count(`SELECT COUNT(*) FROM failures`), 0)
}
