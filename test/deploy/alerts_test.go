// Package deploy_test checks the files with which Doorbuster is shipped and deployed.
package deploy_test

import (
	"os"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"doorbuster/test/rig"
)

const root = "../../"

func readYAML[T any](t *testing.T, path string) (document T) {
	t.Helper()
	text := rig.Must(os.ReadFile(root + path))(t)
	rig.Check(t, yaml.Unmarshal(text, &document))
	return document
}

func TestAlertsAreEvaluatedAsOftenAsMetricsAreScraped(t *testing.T) {
	t.Parallel()
	config := readYAML[struct {
		Jobs []struct {
			Interval time.Duration `yaml:"scrape_interval"`
		} `yaml:"scrape_configs"`
	}](t, "deploy/prometheus/prometheus.yml")
	alerts := readYAML[struct {
		Groups []struct{ Interval time.Duration }
	}](t, "deploy/prometheus/alerts.yml")

	rig.Equal(t, "there are alerts", len(alerts.Groups) > 0, true)
	for _, group := range alerts.Groups {
		rig.Equal(t, "the rules' interval", group.Interval, config.Jobs[0].Interval)
	}
}
