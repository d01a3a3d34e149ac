package kit_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"doorbuster/internal/wire"
	"doorbuster/test/rig"
)

func TestTheDrawPageCalculatesEachPlaceAndFindsTampering(t *testing.T) {
	s := newBrowserShop(t)
	created := s.Open(0, rig.DrawIn(30*time.Minute), func(n *wire.NewSale) { n.Title = "<b>Raffle</b>" })
	var entries []wire.Order
	for i, chances := range []int64{1, 100, 7, 1, 30} {
		entry := wire.NewOrder{Buyer: new(fmt.Sprint("buyer-", i)), Lines: rig.Lines("1 shoe"), Chances: &chances}
		entries = append(entries, s.Recorded(s.OrderWith("k", entry)))
	}
	address := s.door + "/draws/kicks?lot="
	s.visit(address + strings.ToUpper(entries[0].Lot))
	s.pageShows("<b>Raffle</b>", "The draw has not been made yet")
	rig.Contains(t, s.Eval(`location.search`), created.Draw.Commitment)
	s.Change(rig.DrawNow).Is("200")
	s.pageShows("The draw is sound", "matches the one that you saved")
	s.CheckLayouts("draw-sound")
	draw := s.AwaitDraw()
	for _, entry := range entries {
		s.visit(address + entry.Lot)
		s.pageShows(fmt.Sprintf("Your lot has place %d of 5.", s.Poll(entry.ID).Order().Place))
	}

	for query, verdict := range map[string]string{
		strings.Repeat("0", 32):                  "Your lot was not in this draw",
		strings.Repeat("0", 32) + "&place=1":     "The draw is not sound",
		entries[0].Lot + "&place=6":              "The draw is not sound",
		"&commitment=" + strings.Repeat("0", 64): "The draw is not sound",
		"12":                                     "A lot number has 32 characters",
	} {
		s.visit(address + query)
		s.pageShows(verdict)
	}
	s.visit(s.door + "/draws/other")
	s.pageShows("could not be checked", "There is no draw")

	verdicts := map[string]string{entries[1].Lot: "The list of lots is not", draw.Secret: "The secret is not"}
	for old, verdict := range verdicts {
		s.interceptResponses(func(r *http.Response) {
			if strings.Contains(r.Request.URL.Path, "/kicks/draw") {
				changed := map[bool]string{true: "1", false: "0"}[old[0] == '0'] + old[1:]
				body := string(rig.Must(io.ReadAll(r.Body))(t))
				r.Body = io.NopCloser(strings.NewReader(strings.Replace(body, old, changed, 1)))
			}
		})
		s.visit(address + entries[0].Lot)
		s.pageShows("The draw is not sound", verdict)
	}
	s.CheckLayouts("draw-not-sound")
}
