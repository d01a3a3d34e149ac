package deploy_test

import (
	"debug/buildinfo"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"doorbuster/test/rig"
)

func TestTheNoticesCoverEveryModuleInTheBinary(t *testing.T) {
	t.Parallel()
	built := rig.Must(buildinfo.ReadFile(rig.Binary(t)))(t)
	command := exec.CommandContext(t.Context(), "go", "run", "./scripts/notices", runtime.GOOS+"/"+runtime.GOARCH)
	command.Dir = root
	command.Stderr = t.Output()
	notices := string(rig.Must(command.Output())(t))

	sections := map[string]string{}
	for section := range strings.SplitSeq(notices, "\n######## ") {
		heading, text, _ := strings.Cut(section, "\n")
		name, _, _ := strings.Cut(heading, " ")
		sections[name] = text
	}
	for _, module := range built.Deps {
		if len(sections[module.Path]) < 400 {
			t.Errorf("%s has no licence in the notices", module.Path)
		}
	}
	rig.Contains(t, sections["Go"], "The Go Authors")
	rig.Contains(t, sections["github.com/go-sql-driver/mysql"], "Mozilla Public License", "go mod download")
	rig.Contains(t, sections["github.com/prometheus/client_golang"], "-------- NOTICE")
	rig.Contains(t, sections["github.com/alicebob/miniredis/v2"], "-------- geohash/LICENSE")
	rig.Contains(t, sections["github.com/swaggo/files/v2"], "SmartBear", "Apache License", "dompurify")
	rig.Contains(t, sections["github.com/hibiken/asynqmon"], "@license React", "@material-ui/core")
	rig.Equal(t, "a library of the tests", sections["github.com/chromedp/chromedp"], "")
}
