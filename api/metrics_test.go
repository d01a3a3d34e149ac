package api_test

import (
	"strings"
	"testing"

	"doorbuster/test/rig"
)

// The function `series` lists the Prometheus series whose names start with "doorbuster_". Each result includes the name
// and the labels.
func series(shop *rig.Shop) (names []string) {
	for line := range strings.Lines(shop.Admin.Get("/metrics").Is("200").Body) {
		if strings.HasPrefix(line, "doorbuster_") {
			names = append(names, line[:strings.LastIndex(line, " ")])
		}
	}
	return names
}

func TestEverySeriesExistsBeforeTheFirstSale(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	before := series(shop)

	shop.Anyone.Get("/v1/sales/kicks").Is("sale_not_found")
	shop.Open(2, rig.Window(600))
	shop.RefuseBuyer("bob")
	shop.Buy("bob")
	shop.Pay(shop.Buy("ann").ID, "a").Is("200")
	shop.Pay(shop.Buy("cat").ID, "c").Is("200")
	shop.Order("dan").Is("sold_out")
	rig.Caller{T: t, URL: shop.DirectURL}.Get("/v1/sales/kicks", "If-None-Match: *").Is("304")
	shop.Anyone.Get("/v1/sales").Is("unauthenticated")
	shop.Anyone.Get("/nowhere").Is("not_found")
	shop.Anyone.Do("POST /v1/sales/kicks/orders", strings.Repeat(" ", 17000)).Is("too_large")
	shop.EndAndClose()
	shop.Order("eve").Is("sale_ended")

	for _, name := range rig.Missing(series(shop), before) {
		// Counters and histograms must exist from the start. The gauges that are read from MySQL and Redis are allowed
		// to appear later. Those gauges have no labels and no "_total" suffix.
		if strings.Contains(name, "{") || strings.HasSuffix(name, "_total") {
			t.Errorf("%s did not exist before its first increase", name)
		}
	}
}
