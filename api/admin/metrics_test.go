package admin_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"doorbuster/test/rig"
)

func TestEveryMetricThatTheAlertsDashboardAndDocsNameExists(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t)
	shop.Open(2)
	shop.RefuseBuyer("bob")
	for _, buyer := range []string{"ann", "bob", "cat"} {
		shop.Buy(buyer)
	}
	shop.Order("dan").Is("sold_out")
	shop.Backend.Get("/v1/sales/secret-name/orders").Is("invalid_request")
	shop.Anyone.Get("/v1/sales/kicks").Is("200")
	shop.Anyone.Do("ODD /odd/path", "").Is("not_found")

	scrape := shop.Admin.Get("/metrics").Is("200").Body
	rig.Contains(t, scrape,
		`doorbuster_requests_total{outcome="202",route="POST /v1/sales/{sale}/orders"} 3`,
		`doorbuster_requests_total{outcome="sold_out",route="POST /v1/sales/{sale}/orders"} 1`,
		`doorbuster_requests_total{outcome="invalid_request",route="GET /v1/sales/{sale}/orders"} 1`,
		`doorbuster_rollbacks_total{reason="rejected"} 1`,
		"doorbuster_orders_created_total 2",
		"doorbuster_mysql_up 1",
	)
	for _, unbounded := range []string{"kicks", "secret-name", "ODD", "odd/path"} {
		rig.Equal(t, "a label has "+unbounded, strings.Contains(scrape, unbounded), false)
	}
	metricName := regexp.MustCompile(`doorbuster_[a-z_]+`)
	files := []string{"deploy/prometheus/alerts.yml", "deploy/grafana/dashboard.json", "docs/monitoring.md"}
	for _, file := range files {
		text := rig.Must(os.ReadFile("../../" + file))(t)
		names := metricName.FindAllString(string(text), -1)
		rig.Equal(t, file+" names metrics", len(names) > 5, true)
		for _, name := range names {
			if strings.HasPrefix(name, "doorbuster_shop_") {
				continue // the shop's tests check these names, because the metrics exist only with a shop
			}
			if !regexp.MustCompile(`(?m)^(# TYPE )?` + name + `[ {]`).MatchString(scrape) {
				t.Errorf("%s names %s, which does not exist", file, name)
			}
		}
	}
}
