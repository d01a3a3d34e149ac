package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/test/rig"
)

// changeDigit returns the text with the character at index i replaced by a different hex digit.
func changeDigit(text string, i int) string {
	digit := "0"
	if text[i] == '0' {
		digit = "1"
	}
	return text[:i] + digit + text[i+1:]
}

func TestDrawVerifyNeedsNoKeyAndDetectsOneChangedByte(t *testing.T) {
	term := newTerminal(t)
	term.Open(1, rig.DrawIn(time.Minute))
	ann := term.Join("ann", "1 shoe")
	member := term.Anyone
	member.Bearer = strings.TrimSpace(term.run("token bob --chances 3", 0))
	rig.Equal(t, "chances", term.Recorded(member.Order(rig.Slug, "k", `{"sku": "shoe"}`)).Chances, 3)
	verify := "DOORBUSTER_ADMIN_KEY= DOORBUSTER_API_KEY= draw verify " + term.Anyone.URL + "/v1/sales/kicks/draw"
	term.run(verify, exitFailed, "has not been made")
	term.run("sale show kicks", 0, "2 waiting", term.Sale().Draw.Commitment)

	term.Change(rig.DrawNow).Is("200")
	drawn := term.AwaitDraw()
	term.run(verify+" --commitment "+drawn.Commitment, 0, "The draw passed verification", "2 lots")
	report := decode[verifyReport](t, term.run(verify+" --json --lot "+ann.Lot, 0))
	rig.Equal(t, "place", int64(report.Place), term.Poll(ann.ID).Order().Place)
	term.run(verify+" --lot "+changeDigit(ann.Lot, 0), exitFailed, "not on the list")
	term.run(verify+" --lot 12", exitUsage, "32 hex digits")
	term.run(verify+" --commitment "+changeDigit(drawn.Commitment, 9), exitFailed, "differs from --commitment")

	list := string(drawn.List.Text())
	forged := drawn.Draw
	forged.Secret = changeDigit(forged.Secret, 63)
	term.run("draw verify "+publish(t, drawn.Draw, list), 0)
	term.run("draw verify "+publish(t, forged, list), exitFailed, "not match commitment")
	term.run("draw verify "+publish(t, drawn.Draw, changeDigit(list, 40)), exitFailed, "not match list_sha256")
}

// publish starts a test server that serves the given draw and list, and returns the draw's URL.
func publish(t *testing.T, draw wire.Draw, list string) string {
	bodies := map[string]string{"/draw": rig.JSON(draw), "/draw/list": list}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write([]byte(bodies[r.URL.Path]))
	}))
	t.Cleanup(server.Close)
	return server.URL + "/draw"
}

func TestADrawIsRehearsedAndLeavesNoTrace(t *testing.T) {
	term := newTerminal(t)
	term.run("rehearse --draw --buyers 300 --units 50 --items 3 --connections 16 --window 5s", 0,
		"300 lots", "50 confirmed, 10 expired", "Audit             ok")
	term.run("rehearse --draw --buyers 20 --units 50 --items 3 --connections 16 --window 5s", 0,
		"20 lots", "16 confirmed, 4 expired", "Audit             ok")
	for _, table := range []string{"sales", "waiting_orders", "waiting_groups", "draw_keys", "draw_lists"} {
		rig.Equal(t, table, term.Count(`SELECT COUNT(*) FROM `+table), 0)
	}
}

func TestARehearsedDrawContinuesWhilePaymentsAreExpected(t *testing.T) {
	for name, c := range map[string]struct {
		item wire.Item
		over bool
	}{
		"all units are paid for":          {wire.Item{Stock: 5, Confirmed: 5, Waiting: 9}, true},
		"nobody waits for the free units": {wire.Item{Stock: 5, Confirmed: 3, Available: 2}, true},
		"orders wait for the free units":  {wire.Item{Stock: 5, Confirmed: 3, Available: 2, Waiting: 9}, false},
		"served orders are still unpaid":  {wire.Item{Stock: 5, Confirmed: 3, Unpaid: 2, Waiting: 7}, false},
		"only the gate shows new holds":   {wire.Item{Stock: 5, Confirmed: 3}, false},
	} {
		rig.Equal(t, name, noPaymentsExpected(wire.Sale{Items: []wire.Item{c.item}}), c.over)
	}
}

func TestTheExampleDrawIsCreatedFromItsFile(t *testing.T) {
	term := newTerminal(t)
	example := string(rig.Must(os.ReadFile("../../examples/draw.yml"))(t))
	term.write("draw.yml", example)
	term.run("sale create draw.yml", 0)
	term.Admin.Get("/v1/sales/raffle").
		Has(`{"waiting_list": true, "early_scope": "member", "draw": {"state": "pending"}}`)
	unlimited := regexp.MustCompile(`limit_per_buyer: 1`).ReplaceAllString(example, "limit_per_buyer: 0")
	term.write("unlimited.yml", unlimited)
	term.run("sale create unlimited.yml", exitUsage, "draw_at needs a limit_per_buyer")
}

func TestEndingASaleAsksBeforeItsDrawIsLost(t *testing.T) {
	term := newTerminal(t)
	term.Open(1, rig.DrawIn(30*time.Minute))
	term.Buy("ann")
	term.run("sale end kicks", 1, "there will be no draw", "--yes")
	term.Admin.Get("/v1/sales/kicks").Has(`{"state": "open"}`)
	term.run("sale end kicks --yes", 0, "kicks is ended")
}
