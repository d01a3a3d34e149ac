package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"doorbuster/internal/wire"
	"doorbuster/sale"
	"doorbuster/test/rig"
	"doorbuster/test/servers"
	"doorbuster/test/visitor"
)

// runScript runs a shell script in the repository's root, with the doorbuster binary on the PATH, and returns the
// script's output.
func runScript(t *testing.T, script string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-ec", script)
	command.Dir = "../.."
	command.Env = []string{"PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH")}
	output, err := command.CombinedOutput()
	if err != nil {
		t.Errorf("%v:\n%s", err, output)
	}
	return string(output)
}

// nextObject returns the first JSON object in a script's output, and the output after that object.
func nextObject(t *testing.T, output string) (object, rest string) {
	t.Helper()
	start := strings.Index(output, "{")
	if start < 0 {
		t.Fatalf("found no JSON object in:\n%s", output)
	}
	decoder := jsontext.NewDecoder(strings.NewReader(output[start:]))
	object = string(rig.Must(decoder.ReadValue())(t))
	return object, output[start+len(object):]
}

// readmeTour returns the shell commands from the README's section "A first sale".
func readmeTour(t *testing.T) string {
	t.Helper()
	readme := rig.Must(os.ReadFile("../../README.md"))(t)
	_, section, _ := strings.Cut(string(readme), "## A first sale")
	_, block, _ := strings.Cut(section, "```sh\n")
	lines, _, found := strings.Cut(block, "```")
	if !found {
		t.Fatal("the README has no shell commands under the heading \"A first sale\"")
	}
	return lines
}

// pairsWonByBots returns how many pairs of shoes the bots got in the given sale, according to the demo's output.
func pairsWonByBots(t *testing.T, output, slug string) (pairs int) {
	t.Helper()
	_, row, _ := strings.Cut(output, "pairs, "+slug)
	rig.Must(fmt.Sscan(row, &pairs))(t)
	return pairs
}

func TestTheDemoSellsOutAndTheSampleCommandsWork(t *testing.T) {
	t.Parallel()
	args := []string{"demo", "--listen=127.0.0.1:0", "--admin-listen=127.0.0.1:0", "--shop-listen=127.0.0.1:0"}
	demo := rig.Must(servers.Start(t.TempDir(), nil, binary, args...))(t)
	t.Cleanup(demo.Kill)
	rig.Eventually(t, "the demo is ready", func() bool {
		return strings.Contains(demo.Output(), "Ready.") || strings.Contains(demo.Output(), "doorbuster:")
	})
	rig.Contains(t, demo.Output(),
		"refused   4500\n",
		"paid      450\n",
		"expired   50\n",
		"resold    50\n",
		"sold      500\n",
		"oversold  0\n",
	)
	// Bots own 36% of the accounts, so in a fair draw the bots get 90 of the 250 pairs of shoes on average. The
	// standard deviation is 6.6 pairs, and the test allows a difference of 5 standard deviations from the average.
	first := pairsWonByBots(t, demo.Output(), "first-come")
	drawn := pairsWonByBots(t, demo.Output(), "draw")
	if first < 150 || drawn < 57 || drawn > 123 {
		t.Errorf("bots got %d pairs in the first-come sale, and %d in the draw", first, drawn)
	}

	_, paste, _ := strings.Cut(demo.Output(), "another terminal:")
	paste, _, _ = strings.Cut(paste, "Ready.")
	output := runScript(t, paste)
	accepted, output := nextObject(t, output)
	rig.HasJSON(t, accepted, `{"status": "queued"}`)
	recorded, output := nextObject(t, output)
	rig.HasJSON(t, recorded, `{"status": "unpaid"}`)
	overview, _ := nextObject(t, output)
	available := map[string]int64{}
	for _, item := range decode[wire.Sale](t, overview).Items {
		available[item.SKU] = item.Available
	}
	rig.Equal(t, "available units of the size that was ordered", available["size-42"], 99)

	exports := regexp.MustCompile(`(?m)^export .*\n`).FindAllString(paste, -1)
	output = runScript(t, strings.Join(exports, "")+readmeTour(t))
	page, output := nextObject(t, output)
	rig.Equal(t, "availability", decode[wire.Page](t, page).Items[0].Availability, sale.InStock)
	recorded, output = nextObject(t, output)
	rig.HasJSON(t, recorded, `{"status": "unpaid"}`)
	paid, output := nextObject(t, output)
	rig.HasJSON(t, paid, `{"payment": {"status": "applied"}}`)
	rig.Contains(t, output, "Takings           129.00 EUR")
	buyInTheDemosShop(t, demo.Output())
	rig.Check(t, demo.Stop())
}

// buyInTheDemosShop signs in, orders and pays, using only the pages whose addresses the demo has printed.
func buyInTheDemosShop(t *testing.T, output string) {
	find := func(pattern, text string) string {
		t.Helper()
		match := regexp.MustCompile(pattern).FindStringSubmatch(text)
		if match == nil {
			t.Fatalf("found no %s in:\n%s", pattern, text)
		}
		return match[1]
	}
	ctx := t.Context()
	buyer := visitor.New(find(`(?i)shop\W+(http://[\d.:]+)`, output), "kim@example.com")
	standIns := visitor.New(find(`(http://\S+)/inbox`, output), "")
	awaitMail := func(subject string) (inbox string) {
		rig.Eventually(t, "the inbox has the mail: "+subject, func() bool {
			inbox = standIns.Get(ctx, "/inbox").Body
			return strings.Contains(inbox, subject)
		})
		return inbox
	}
	asked := buyer.AskForCode(ctx, "/")
	code := find(`(\d{6}) `+visitor.CodeSubject, awaitMail(visitor.CodeSubject))
	rig.Equal(t, "the page after signing in", buyer.Post(ctx, asked.Location, "code", code).Location, "/")

	door := rig.Caller{T: t, URL: find(`DOORBUSTER_URL=(\S+)`, output)}
	door.Bearer = buyer.Get(ctx, "/token").Body
	id := door.Order("kicks", "k", `{"sku": "size-42"}`).Is("202").Order().ID
	door.Get("/v1/orders/"+string(id), "Prefer: wait=10").Has(`{"status": "unpaid"}`)
	session, _ := buyer.Checkout(ctx, id)
	rig.Contains(t, standIns.Get(ctx, "/pay/"+session).Body, "Pretend to pay")
	paid := standIns.Post(ctx, "/pay/"+session, "card", "Kim's card", "name", "Kim", "street", "Hill Road 1",
		"postal_code", "10115", "city", "Berlin", "country", "DE")
	buyer.Get(ctx, strings.TrimPrefix(paid.Location, buyer.URL))
	awaitMail("confirmed")
	door.Get("/v1/orders/" + string(id)).Has(`{"status": "confirmed"}`)
}
